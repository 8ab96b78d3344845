"""Sets a quiz and marks it: by the small model if there is one, and otherwise by rule.

Questions are always made afresh from the text in force, so a weak spot cannot bring back what a document used to say.
"""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import uuid4

from rag_engine.answer import Usage
from rag_engine.answering.ground.facts import unfounded
from rag_engine.engine import Engine
from rag_engine.errors import VouchError
from rag_engine.language.masking import mask
from rag_engine.language.terms import terms
from rag_engine.language.text import clean, shorten
from rag_engine.models.claude import Claude
from rag_engine.models.claude_failures import ModelError
from rag_engine.quiz import examiner
from rag_engine.quiz.marks import gives_away, is_right
from rag_engine.quiz.material import Material, Statement, material_about, statements_in, subject_of
from rag_engine.quiz.records import Progress, QuizQuestion
from rag_engine.quiz.worth import Worth, stands_alone

log = logging.getLogger(__name__)
NO_DOCUMENTS = "I found no documents about {topic} that you can read. Try other words, or add a document."
NO_FACTS = "The documents about {topic} have no figures or names that I could ask for. Try a wider topic."
NO_WEAK_SPOTS = "You have no weak spots to go over. Name a topic, as in: quiz annual leave"
MARKED_BY_RULE = "Claude was not available, so I compared your reply with the answer by its words and figures."
_MOST, _FEWEST = 3, 2
_LONGEST_TOPIC, _LONGEST_REPLY, _LONGEST_WRITTEN = 200, 1000, 500
_PASSAGES_SHOWN = 6
_WEAK_SPOT, _NEW, _KNOWN = range(3)  # The order in which statements are asked about.


class NothingToAsk(VouchError):
    """No fault: like an answer that is not found."""


class _Pick(NamedTuple):
    statement: Statement
    text: str
    answer: str


@dataclass
class Quizmaster:
    engine: Engine
    progress: Progress
    claude: Claude | None
    usage: Usage = field(default_factory=Usage)

    async def set_quiz(self, topic: str) -> list[QuizQuestion]:
        """With no topic, it goes over the weak spots. The caller saves the questions."""
        topic = mask(checked_topic(topic), self.engine.settings.privacy.mask)
        if topic:
            described = f"“{topic}”"
            material = await material_about(self.engine, topic, self.progress.viewer)
            if not material.passages:
                raise NothingToAsk(NO_DOCUMENTS.format(topic=described))
        else:
            described = "your weak spots"
            material = Material(await self.progress.passages_around_mistakes(), [])
        statements = await asyncio.to_thread(statements_in, material, await self.progress.attempts(), subject_of(topic))
        if not topic and not any(statement.missed for statement in statements):
            raise NothingToAsk(NO_WEAK_SPOTS)
        ranked = await asyncio.to_thread(_by_need, statements, subject_of(topic))
        written = await self._written(topic, statements, ranked)
        picks = await asyncio.to_thread(_choose, written, ranked)
        if not picks:
            raise NothingToAsk(NO_FACTS.format(topic=described))
        quiz = uuid4()
        return [
            QuizQuestion(
                quiz=quiz,
                number=number,
                total=len(picks),
                passage=statement.passage,
                quote=statement.quote,
                statement=statement.text,
                text=text,
                answer=answer,
                again=statement.missed,
            )
            for number, (statement, text, answer) in enumerate(picks, 1)
        ]

    async def mark(self, question: QuizQuestion, reply: str) -> QuizQuestion:
        """An empty reply says "I don't know". The caller records the mark."""
        reply = mask(clean(reply).strip(), self.engine.settings.privacy.mask)
        # Cutting a long one could cut off the other guesses.
        readable = 0 < len(reply) <= _LONGEST_REPLY
        comment = ""
        right = readable and is_right(reply, question.answer, question.text, question.statement)
        if readable and self.claude:
            evidence = question.passage.labelled_text
            try:
                mark = await examiner.mark_reply(
                    self.claude, self.usage, question.text, question.answer, evidence, reply
                )
            except ModelError as error:
                log.warning("A quiz reply is marked without Claude: %s", error)
                comment = MARKED_BY_RULE
            else:
                right = mark.correct
                comment = shorten(mark.comment.strip(), _LONGEST_WRITTEN)
                if unfounded(comment, f"{evidence}\n{reply}"):
                    comment = ""
        state = "right" if right else "wrong"
        return question.model_copy(update={"state": state, "comment": comment})

    async def _written(self, topic: str, statements: Sequence[Statement], ranked: Sequence[Statement]) -> list[_Pick]:
        """The model's questions, less those that their statement does not answer or that answer themselves."""
        if not (self.claude and statements):
            return []
        passages = list(dict.fromkeys(statement.passage for statement in ranked))[:_PASSAGES_SHOWN]
        shown = dict(enumerate((statement for statement in statements if statement.passage in passages), 1))
        given = [
            {
                "title": passage.label,
                "statements": [{"number": n, "text": s.text} for n, s in shown.items() if s.passage == passage],
            }
            for passage in passages
        ]
        missed = [n for n, statement in shown.items() if statement in ranked[:_MOST] and statement.missed]
        known = [n for n, statement in shown.items() if statement.last and not statement.missed]
        try:
            questions = await examiner.write_questions(self.claude, self.usage, topic, given, missed, known)
        except ModelError as error:
            log.warning("A quiz is set without Claude: %s", error)
            return []
        picks = [
            _Pick(shown[q.statement], q.question.strip(), q.answer.strip()) for q in questions if q.statement in shown
        ]
        return [
            pick
            for pick in picks
            if all(0 < len(text) <= _LONGEST_WRITTEN for text in (pick.text, pick.answer))
            and not gives_away(pick.text, pick.answer)
            and not unfounded(pick.answer, pick.statement.text)
            and set(terms(pick.answer)) & set(terms(pick.statement.text))
        ]


def checked_topic(topic: str) -> str:
    topic = " ".join(clean(topic).split()).strip("\"'“”")
    if len(topic) > _LONGEST_TOPIC:
        raise VouchError(f"The topic is longer than {_LONGEST_TOPIC} characters. Name it in a few words.")
    return topic


def _by_need(statements: Sequence[Statement], subject: set[str]) -> list[Statement]:
    """Weak spots, then what is new, then what was right longest ago. Within each, the most useful is first."""

    def need(statement: Statement) -> tuple[int, float]:
        last = statement.last
        if not last:
            return _NEW, 0.0
        return _WEAK_SPOT if last.missed else _KNOWN, last.asked_at.timestamp()

    def use(statement: Statement) -> tuple[int, bool, int, int]:
        passage = statement.passage
        named = len(subject.intersection(terms(f"{passage.label}\n{statement.text}")))
        best = min(statement.blanks.values(), default=len(Worth))
        # A page on the topic has its rules. A page that merely mentions it has an exception, or another subject.
        in_title = len(subject.intersection(terms(passage.title)))
        return -named, not stands_alone(statement.text), best, -in_title

    return sorted(statements, key=lambda statement: (need(statement), use(statement)))


def _choose(written: Sequence[_Pick], ranked: Sequence[Statement]) -> list[_Pick]:
    """Blanks stand in for the weak spots that the model passed over, and for the rest if it wrote too few."""
    own = {pick.statement: pick for pick in reversed(written)}
    weak = [own.get(statement) or _blanked(statement) for statement in ranked if statement.missed]
    picks = {pick.statement: pick for pick in (*filter(None, weak), *reversed(own.values()))}
    if len(own) >= _FEWEST:
        return list(picks.values())[:_MOST]
    spare = []
    for statement in ranked:
        if len(picks) < _MOST and statement not in picks and (pick := _blanked(statement)):
            if any(gives_away(earlier.text, pick.answer) for earlier in picks):  # Its mark shows its statement.
                spare.append(pick)
            else:
                picks[statement] = pick
    return [*picks.values(), *spare][:_MOST]


def _blanked(statement: Statement) -> _Pick | None:
    """The fact that was missed, or else another than last time."""
    options = list(statement.blanks)
    if not options:
        return None
    preferred = []
    if last := statement.last:
        if last.missed:
            preferred = [blank for blank in options if blank.answer == last.answer]
        else:
            preferred = [blank for blank in options if blank.answer != last.answer]
    blank = (preferred or options)[0]
    return _Pick(statement, blank.text, blank.answer)
