"""What a report adds to the overview's figures. docs/reference/reports.md defines each."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from uuid import UUID

from pydantic import BaseModel

from rag_engine.reports.activity import Activity, Asked
from rag_engine.reports.figures import Trend
from rag_engine.reports.topics import Topic

_MOST_DOCUMENTS = 10


class Cited(BaseModel):
    title: str
    answers: int
    likes: int
    dislikes: int


class TopicToWrite(BaseModel):
    question: str
    count: int
    others: list[str]


class Summary(Trend):
    reviews: dict[str, int]
    withheld: int
    most_cited: list[Cited]
    most_disliked: list[Cited]
    unanswered: int
    unanswered_withheld: int
    topics: list[TopicToWrite]


def summarise(trend: Trend, activity: Activity, topics: Sequence[Topic]) -> Summary:
    asked = activity.asked
    cited = _cited(activity)
    return Summary(
        **dict(trend),
        reviews=dict(Counter(one.review for one in asked if one.review).most_common()),
        withheld=sum(one.question is None for one in asked),
        most_cited=sorted(cited, key=lambda d: (-d.answers, d.title))[:_MOST_DOCUMENTS],
        most_disliked=sorted((d for d in cited if d.dislikes), key=lambda d: (-d.dislikes, d.title))[:_MOST_DOCUMENTS],
        unanswered=sum(one.unanswered for one in asked),
        unanswered_withheld=sum(one.unanswered and one.question is None for one in asked),
        topics=[TopicToWrite(question=t.question, count=t.count, others=t.others) for t in topics if t.question],
    )


def _cited(activity: Activity) -> list[Cited]:
    citing: dict[UUID, list[Asked]] = defaultdict(list)
    for one in activity.asked:
        for document in activity.titles.keys() & one.documents:
            citing[document].append(one)
    return [
        Cited(
            title=activity.titles[document],
            answers=len(asked),
            likes=sum(one.likes for one in asked),
            dislikes=sum(one.dislikes for one in asked),
        )
        for document, asked in citing.items()
    ]
