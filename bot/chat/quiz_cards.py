"""A quiz's messages. They are drawn when they are sent, so the outbox holds no text of a document."""

from uuid import UUID

from bot.chat import audiences
from bot.chat.cards import Button, Card, Note, TextInput
from bot.chat.outbox import Entry
from bot.services import Services
from rag_engine.language.text import shorten
from rag_engine.quiz.records import Progress, QuizQuestion

GONE = "That question is closed, or its document has changed. Start a new quiz with {quiz} TOPIC."
STOPPED = "The quiz is stopped. The questions that you did not answer do not count."
_HOW = "Type your answer here, or use the buttons. Only you see this quiz."


async def render(services: Services, entry: Entry) -> Card:
    address, memo = entry.address, entry.memo or {}
    viewer = await audiences.private_viewer(services, address.person, address.conversation)
    progress = Progress(services.db, address.person.key, viewer)
    if not (question := await progress.question(UUID(memo["quiz"]))):
        return Card(text=GONE.format(quiz=services.platform(address.person.platform).command("quiz")))
    if not memo.get("mark"):
        return _question_card(question, memo.get("note"))
    text = f"{verdict(question)}\n\n“{question.statement}” [1]"
    text += f"\n\n{summary(*await progress.score(question.quiz))}" if memo.get("last") else ""
    notes = filter(None, (memo.get("note"), services.settings.answers.disclaimer))
    return Card(text=text, sources=[question.citation], notes=[Note(text=note) for note in notes])


def heading(question: QuizQuestion) -> str:
    return f"Question {question.number} of {question.total}" + ", which you missed before" * question.again


def verdict(question: QuizQuestion) -> str:
    lead = "Right:" if question.state == "right" else "Not quite. The answer is:"
    return f"{lead} {question.answer.rstrip('.')}. {question.comment}".strip()


def summary(right: int, marked: int) -> str:
    return f"You got {right} of {marked}." + " I will come back to what you missed next time." * (right < marked)


def text_input(question: QuizQuestion) -> TextInput:
    """A form covers the message, so it repeats the question."""
    return TextInput(label=shorten(question.text, 1500), submit="Check")


def _question_card(question: QuizQuestion, note: str | None) -> Card:
    card, target = Card(text=f"{heading(question)}\n{question.text}"), str(question.id)
    if question.state == "open":
        card.notes = [Note(text=text) for text in (_HOW * (question.number == 1), note) if text]
        card.buttons = [
            Button(
                action="quiz_answer",
                label="Answer",
                target=target,
                style="primary",
                asks=TextInput(label="Your answer", submit="Check"),
            ),
            Button(action="quiz_skip", label="I don't know", target=target),
            Button(action="quiz_stop", label="Stop", target=target),
        ]
    return card
