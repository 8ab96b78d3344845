"""What the record of answers says about how Vouch is doing, and what the documents lack."""

from rag_engine.reports.activity import Activity, load_activity
from rag_engine.reports.days import Days
from rag_engine.reports.disliked import most_disliked
from rag_engine.reports.figures import Prices, Trend, load_trend
from rag_engine.reports.gaps import examine_gaps
from rag_engine.reports.grouping import count_ungrouped, group_questions, group_unanswered
from rag_engine.reports.page import as_html, axis_top, dollars, percent
from rag_engine.reports.shared_words import LEAST_PEOPLE
from rag_engine.reports.spreadsheet import as_csv
from rag_engine.reports.summary import Summary, summarise
from rag_engine.reports.topics import Topic, list_topics

__all__ = [
    "LEAST_PEOPLE",
    "Activity",
    "Days",
    "Prices",
    "Summary",
    "Topic",
    "Trend",
    "as_csv",
    "as_html",
    "axis_top",
    "count_ungrouped",
    "dollars",
    "examine_gaps",
    "group_questions",
    "group_unanswered",
    "list_topics",
    "load_activity",
    "load_trend",
    "most_disliked",
    "percent",
    "summarise",
]
