"""A conversation in the terminal, where the person who asks is also the reviewer."""

import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from uuid import UUID, uuid4

from bot.chat.features.ask.explain import explanation
from bot.chat.features.reviews import phrases, verdicts
from bot.chat.features.reviews.cards import verdict_note
from bot.cli.output import say, show_answer, show_sources, streaming
from bot.services import Services
from rag_engine.answer import Answer, Turn
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge import history, load_record
from rag_engine.settings import Layer

_CHOICES: dict[str, verdicts.Choice] = {"a": "approve", "r": "revise", "s": "search_again", "x": "reject"}
_WORDS: dict[str, verdicts.Choice] = {choice.replace("_", " "): choice for choice in _CHOICES.values()}
_PROMPTS = {"revise": "Revised answer: ", "search_again": "Hint (optional): "}
_MENU = "[a] Approve  [r] Revise  [s] Search again  [x] Reject, or go on with a question"


async def ask_and_save(
    services: Services,
    question: str,
    viewer: Viewer,
    conversation: str | None = None,
    earlier: Sequence[Turn] = (),
    as_of: datetime | None = None,
    hint: str = "",
    layer: Layer | None = None,
) -> Answer:
    with streaming() as on_text:
        return await services.ask_and_save(
            question, viewer, conversation, history=earlier, as_of=as_of, hint=hint, layer=layer, on_text=on_text
        )


async def review_here(
    services: Services,
    answer: UUID,
    choice: verdicts.Choice,
    text: str = "",
    question: str | None = None,
    audience: str | None = None,
    source: str | None = None,
) -> tuple[verdicts.Verdict, Answer | None]:
    """The verdict, and the answer that replaces this one. One from chat is replaced in its own thread instead."""
    record = await load_record(services.db, Viewer.everything(), answer)
    if not record:
        raise VouchError(f"There is no answer {answer}. `vouch review list` shows the open ones.")
    verdict = await verdicts.weigh(services, record, choice, text, question=question, audience=audience, source=source)
    async with services.db.transaction() as connection:
        decided = await verdicts.apply(connection, services, verdict, None, by_reviewer=True)
    if not decided:
        note = verdict_note(await load_record(services.db, Viewer.everything(), answer) or record)
        decision = f"{note.text} {note.person.id}" if note.person else note.text
        raise VouchError(f"{phrases.ALREADY_DECIDED} {decision}.")
    with streaming() as on_text:
        return verdict, await verdicts.ask_again_outside_chat(services, verdict, on_text=on_text)


class TerminalConversation:
    def __init__(self, services: Services) -> None:
        self.services = services
        self.key = f"terminal:{uuid4()}"
        self.latest: Answer | None = None
        self.draft: Answer | None = None

    async def run(self) -> None:
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  (gives `input` editing and history)
        say("Ask a question. 'why' explains the last answer. Ctrl-D or 'exit' ends the chat.", "dim")
        with suppress(EOFError):
            while (line := read_line("\n> ")).lower() not in ("exit", "quit"):
                try:
                    await self.take(line)
                except VouchError as error:
                    say(str(error), "red")

    async def take(self, line: str) -> None:
        choice = _CHOICES.get(line.lower()) or _WORDS.get(line.lower())
        if self.draft and choice:
            await self.decide(self.draft, choice)
        elif self.latest and line.lower() in ("why", "why this answer?"):
            say(explanation(self.latest))
        elif line.lower() in ("help", "?"):
            say("Type a question about your documents. After a draft, type a, r, s or x to decide on it.")
        elif line:
            earlier = await history(self.services.db, Viewer.everything(), self.key)
            self.show(await ask_and_save(self.services, line, Viewer.everything(), self.key, earlier))

    async def decide(self, draft: Answer, choice: verdicts.Choice) -> None:
        text = ""
        if choice in _PROMPTS:
            text = read_line(_PROMPTS[choice])
        verdict, successor = await review_here(self.services, draft.id, choice, text)
        self.draft = None
        if not successor:
            say(f"{verdict.state.capitalize()}.", "green")
            if verdict.support:
                show_sources(verdict.support.citations)
            return
        if verdict.stale:
            say(phrases.EVIDENCE_CHANGED)
        self.show(successor)

    def show(self, answer: Answer) -> None:
        show_answer(answer, self.services.settings.answers.disclaimer)
        if answer.status != "chitchat":
            self.latest = answer
        self.draft = None
        if answer.status in ("caution", "needs_review"):
            self.draft = answer
            say(f"\n{_MENU}", "bold")


def read_line(prompt: str) -> str:
    """Nothing else runs while the person types, so this may block. asyncio's handler would swallow Ctrl-C here."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return input(prompt).strip()
    except (KeyboardInterrupt, EOFError):
        say()  # The shell's prompt would otherwise follow on this line.
        raise EOFError from None
    finally:
        signal.signal(signal.SIGINT, before)
