"""Quizzes, which check a person's understanding of the documents. `cli.py` adds `vouch quiz`."""

from bot.chat.feature import ButtonHandler, CommandHandler, Erasure, Feature, Slot
from bot.chat.features.quiz import conversation, messages
from bot.chat.queue.inbox import QUESTIONS
from bot.chat.requests import Request
from rag_engine.quiz import SAMPLE_CALLS


def _with_questions(request: Request) -> Slot:
    """Setting and marking may wait for a model."""
    return Slot(QUESTIONS, request.person.key)


async def _forget(erasure: Erasure) -> None:
    await erasure.run("DELETE FROM quiz_questions WHERE learner ~* %(who)s")


FEATURE = Feature(
    commands=[
        CommandHandler(
            "quiz",
            conversation.start,
            argument="[^?？]*",
            help="`{prefix}quiz TOPIC` checks your understanding, in private. "
            "With no topic it goes over what you missed.",
            menu="Check your understanding, in private: quiz TOPIC",
            acknowledgement=messages.QUIZZING,
            slot=_with_questions,
        )
    ],
    buttons=[
        ButtonHandler("quiz_answer", conversation.answer, form=conversation.answer_form, slot=_with_questions),
        ButtonHandler("quiz_skip", conversation.skip),
        ButtonHandler("quiz_stop", conversation.stop),
        ButtonHandler("quiz_source", conversation.show_source),
    ],
    intercept=conversation.take_as_reply,
    messages=[messages.QuestionMessage, messages.MarkMessage, messages.SourceMessage],
    sample_calls=SAMPLE_CALLS,
    forget=_forget,
    forget_label="quizzes",
    retention=["DELETE FROM quiz_questions WHERE created_at < now() - %(age)s"],
)
