"""Web search, by Claude's server tool. The request holds the question and nothing from any document."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rag_engine.answer import Citation, Draft, Usage
from rag_engine.answering.ground.claims import with_markers
from rag_engine.answering.trace import Trace
from rag_engine.answering.write import NO_ANSWER, without_markers
from rag_engine.language.links import without_links
from rag_engine.language.phrases import phrase
from rag_engine.language.text import clean
from rag_engine.models.claude import Claude, read_prompt
from rag_engine.models.claude_failures import ModelError

if TYPE_CHECKING:
    from anthropic.types import ContentBlock

WEB_PROMPT = read_prompt(__file__, "search_web.txt")
WEB_TOOL = {"type": "web_search_20250305", "name": "web_search", "max_uses": 3}
_PAUSES = 3


async def answer_from_web(trace: Trace, claude: Claude, question: str) -> Draft | None:
    found = await trace.attempt("web", search_web(claude, trace.usage, question))
    if found:
        trace.note("web", f"pages cited: {len(found.citations)}")
    return found


async def search_web(claude: Claude, usage: Usage, question: str) -> Draft | None:
    """A cited answer, or None if the web gave none."""
    model = claude.settings.writer_model
    messages: list[Any] = [{"role": "user", "content": question}]
    blocks = []
    for _ in range(_PAUSES):
        message = await claude.send(usage, model=model, system=WEB_PROMPT, tools=[WEB_TOOL], messages=messages)
        blocks += message.content
        if message.stop_reason != "pause_turn":
            return _cited_answer(blocks)
        messages.append(message.to_param())
    raise ModelError("the web search did not finish")


def with_web(draft: Draft | None, found: Sequence[Draft], question: str) -> Draft:
    """The answer from the documents, if there is one, and under a label what the web said."""
    texts = []
    citations = []
    if draft:
        texts.append(draft.text)
        citations += draft.citations
    texts.append(phrase("web", question))
    for part in found:
        texts.append(_renumbered(part.text, len(citations)))
        citations += part.citations
    return Draft(text="\n\n".join(texts), markdown=True, citations=citations)


def _renumbered(text: str, by: int) -> str:
    return re.sub(r"(?<=\s\[)\d+(?=\])", lambda number: str(int(number[0]) + by), text)


def _cited_answer(blocks: Sequence["ContentBlock"]) -> Draft | None:
    text = ""
    cited: dict[str, Citation] = {}
    for block in blocks:
        if block.type == "web_search_tool_result" and not cited:
            text = ""  # What came before only announced the search.
        elif block.type == "text":
            pages = [page for page in block.citations or [] if page.type == "web_search_result_location"]
            for page in pages:
                url = clean(page.url)
                title = clean(f"Web: {page.title or page.url}")
                cited.setdefault(page.url, Citation(source=url, url=url, title=title, quote=clean(page.cited_text)))
            numbers = [list(cited).index(page.url) + 1 for page in pages]
            text += with_markers(without_markers(clean(block.text)), numbers)
    if not cited or NO_ANSWER in text:
        return None
    return Draft(text=without_links(text.strip(), " ".join(cited)), markdown=True, citations=list(cited.values()))
