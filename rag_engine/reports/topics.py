"""Groups unanswered questions into topics to write about."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from rag_engine.language.text import shorten
from rag_engine.models.encoders import Embedder

_MOST_QUESTIONS, _MOST_TOPICS, _EXAMPLES, _LONGEST = 2000, 20, 4, 300
# Each embedder has its own idea of zero, so closeness is measured from the similarity of these to each other.
_UNRELATED = (
    "Who signs a supplier contract?",
    "How do I clean the coffee machine?",
    "When is the quarterly forecast due?",
    "Is there a fire drill this month?",
    "What font does our logo use?",
    "Can I take a Spanish course?",
)
_CLOSENESS = 0.45


class Topic(BaseModel):
    question: str
    """The most typical of its questions."""
    count: int
    others: list[str]


async def find_topics(embedder: Embedder, questions: Sequence[str]) -> list[Topic]:
    """The largest topics first. `questions` are oldest first, and the newest win a tie."""
    counted = Counter(shorten(" ".join(question.split()), _LONGEST) for question in reversed(questions))
    texts = [text for text, _ in counted.most_common(_MOST_QUESTIONS)]
    if not texts:
        return []
    vectors = np.array(await embedder.embed_passages([*_UNRELATED, *texts]))
    similarity = vectors @ vectors.T
    fixed = len(_UNRELATED)
    zero = similarity[:fixed, :fixed][np.triu_indices(fixed, 1)].mean()
    closeness = (similarity[fixed:, fixed:] - zero) / (1 - zero)
    # An embedder gives nearly the same vector to all text in a script that it cannot read.
    read = np.array([embedder.reads(text) for text in texts])
    near = ((closeness >= _CLOSENESS) & np.outer(read, read)) | np.eye(len(texts), dtype=bool)
    waiting = np.array([counted[text] for text in texts])  # How often each was asked, or 0 once it is in a topic.
    topics: list[Topic] = []
    # Each topic is the neighbourhood of one question, so a chain of neighbours cannot join two subjects.
    while waiting.any() and len(topics) < _MOST_TOPICS:
        centre = int(np.argmax(np.where(waiting > 0, near @ waiting, 0)))
        members = np.flatnonzero(near[centre] & (waiting > 0))
        typical = members[np.argsort(-closeness[np.ix_(members, members)] @ waiting[members], kind="stable")]
        first, *others = (texts[member] for member in typical[: 1 + _EXAMPLES])
        topics.append(Topic(question=first, count=int(waiting[members].sum()), others=others))
        waiting[members] = 0
    return topics
