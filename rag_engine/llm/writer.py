"""Has Claude write an answer from passages, with its native citations."""

from collections.abc import Sequence
from typing import Any

from rag_engine.answer import Citation, Draft, Turn, Usage
from rag_engine.llm.claude import Claude, ModelError, prompt
from rag_engine.retrieval.passage import Passage
from rag_engine.sentences import units
from rag_engine.text import clean

_NO_ANSWER = "NO_ANSWER"
_MAX_TOKENS = 8000  # Thinking spends these too.


async def write(
    claude: Claude, usage: Usage, question: str, history: Sequence[Turn], passages: Sequence[Passage]
) -> Draft | None:
    """The answer, or None if Claude finds none in the passages."""
    earlier = [
        {"role": role, "content": text}
        for turn in history
        if turn.answer
        for role, text in (("user", turn.question), ("assistant", turn.answer))
    ]
    content = [*map(_search_result, passages), {"type": "text", "text": question}]
    message = await claude.send(
        usage,
        model=claude.settings.writer_model,
        max_tokens=_MAX_TOKENS,
        system=prompt("writer"),
        messages=[*earlier, {"role": "user", "content": content}],
    )
    text = ""
    spans: dict[int, tuple[int, int]] = {}
    for block in message.content:
        if block.type != "text":
            continue
        numbers = []
        for cited in block.citations or []:
            if cited.type == "search_result_location" and 0 <= (result := cited.search_result_index) < len(passages):
                start, end = spans.get(result, (cited.start_block_index, cited.end_block_index))
                spans[result] = min(start, cited.start_block_index), max(end, cited.end_block_index)
                numbers.append(list(spans).index(result) + 1)
        body = block.text.rstrip()
        text += body + "".join(f" [{number}]" for number in sorted(set(numbers))) + block.text[len(body) :]
    if not text.strip():
        raise ModelError("empty reply")
    if text.strip().startswith(_NO_ANSWER):
        return None
    citations = []
    for result, (start, end) in spans.items():
        chosen = units(passages[result].text)[start:end] or units(passages[result].text)
        citations.append(Citation.of(passages[result], passages[result].text[chosen[0].start : chosen[-1].end]))
    seen = {passage.document_id for passage in passages}.union(*(turn.evidence for turn in history))
    return Draft(text=clean(text).strip(), markdown=True, citations=citations, evidence=frozenset(seen))


def _search_result(passage: Passage) -> dict[str, Any]:
    return {
        "type": "search_result",
        "source": passage.url or f"passage-{passage.id}",  # Never a server path, which the answer might repeat.
        "title": passage.label,
        "content": [{"type": "text", "text": unit.text} for unit in units(passage.text)],
        "citations": {"enabled": True},
    }
