"""The small model says what to search for next."""

from collections.abc import Sequence

from pydantic import BaseModel

from rag_engine.answering.inquiry import Interpretation
from rag_engine.answering.trace import Trace
from rag_engine.models.claude import Claude, read_prompt
from rag_engine.retrieval.query import Query

REWRITER_PROMPT = read_prompt(__file__, "rewriter.txt")


class NewQuery(BaseModel):
    query: str


async def rewrite_query(
    trace: Trace, claude: Claude, meaning: Interpretation, tried: Sequence[str], missing: str
) -> Query | None:
    """None if the rewriter fails."""
    question = meaning.query.text
    keywords = meaning.plan.keywords if meaning.plan else []
    given = {"question": question, "tried": tried, "keywords": keywords, "missing": missing}
    reply = await trace.attempt("rewrite", claude.judge(trace.usage, REWRITER_PROMPT, given, NewQuery))
    if not reply:
        return None
    text = reply.query.strip() or question
    trace.note("rewrite", text)
    return Query(text)
