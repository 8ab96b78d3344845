"""What research or a survey has gathered for the writer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from rag_engine.answer import Draft
from rag_engine.answering.ground.claims import Claim, cited_passages
from rag_engine.passage import Passage

_SYNTHESIS_PASSAGES = 16


def interleaved(lookups: Iterable[Sequence[Passage]]) -> list[Passage]:
    """Every lookup's best passage, then every second best, and so on."""
    return list(dict.fromkeys(passage for rank in zip_longest(*lookups) for passage in rank if passage))


@dataclass
class Memory:
    questions: list[str]
    """The question and its sub-questions, fixed before any document was read."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """What the asker restricted the question to."""
    lookups: list[Sequence[Passage]] = field(default_factory=list)
    """What each search or reading found."""
    findings: list[list[Claim]] = field(default_factory=list)
    web: dict[int, Draft | None] = field(default_factory=dict)
    """By the question's number. None if the web gave no answer."""
    chosen: list[int] | None = None
    """The passages that the researcher asked for, once it has finished."""

    @property
    def passages(self) -> list[Passage]:
        return interleaved(self.lookups)

    @property
    def web_answers(self) -> list[Draft]:
        return [answer for answer in self.web.values() if answer]

    def for_synthesis(self) -> list[Passage]:
        """Every passage that a finding cites, then the chosen ones and the rest while there is room."""
        cited = cited_passages(chain.from_iterable(self.findings))
        chosen = [passage for passage in self.passages if passage.id in (self.chosen or [])]
        in_order = list(dict.fromkeys([*cited, *chosen, *self.passages]))
        return in_order[: max(_SYNTHESIS_PASSAGES, len(cited))]
