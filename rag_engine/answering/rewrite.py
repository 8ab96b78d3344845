"""The small model says what to search for next."""

from pydantic import BaseModel

from rag_engine.answer import Usage
from rag_engine.models.claude import Claude, read_prompt

REWRITER_PROMPT = read_prompt(__file__, "rewriter.txt")


class NewQuery(BaseModel):
    query: str


async def rewrite(
    claude: Claude, usage: Usage, question: str, tried: list[str], keywords: list[str], missing: str
) -> str:
    given = {"question": question, "tried": tried, "keywords": keywords, "missing": missing}
    return (await claude.judge(usage, REWRITER_PROMPT, given, NewQuery)).query.strip() or question
