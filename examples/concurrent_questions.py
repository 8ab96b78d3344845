"""Ask several questions at once from async code: python examples/concurrent_questions.py "QUESTION" "QUESTION"..."""

import asyncio
import sys

import bot


async def main(questions: list[str]) -> None:
    answers = await asyncio.gather(*(bot.aask(question) for question in questions))
    for question, answer in zip(questions, answers, strict=True):
        print(f"{question}\n{answer.status}: {answer.text}\n")


asyncio.run(main(sys.argv[1:]))
