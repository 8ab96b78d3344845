"""What the record of answers says about how Vouch is doing, and what the documents lack."""

from rag_engine.reports.activity import Activity, load_activity
from rag_engine.reports.page import as_html
from rag_engine.reports.spreadsheet import as_csv
from rag_engine.reports.summary import Prices, Summary, summarise
from rag_engine.reports.topics import find_topics

__all__ = ["Activity", "Prices", "Summary", "as_csv", "as_html", "find_topics", "load_activity", "summarise"]
