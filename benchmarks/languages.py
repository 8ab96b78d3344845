"""Asks the English sample handbook in other languages, with the models that the settings name."""

import asyncio
from collections import Counter
from importlib import resources

import typer

from benchmarks.harness import print_row, temporary_home
from bot.cli.evaluation import scratch_services
from bot.settings import Settings
from ingestion.index import Placement
from rag_engine.audience import Viewer

_LANGUAGES = ("Korean", "Chinese", "German")
# Model-written, under the phrase that the first quote must have.
_QUESTIONS = {
    "16 weeks": ("육아휴직은 얼마나 되나요?", "育儿假有多长？", "Wie lange dauert die Elternzeit?"),
    "three years": ("노트북은 얼마나 자주 교체하나요?", "笔记本电脑多久更换一次？", "Wie oft werden Laptops ersetzt?"),
    "07:00": ("사무실은 몇 시에 여나요?", "办公室几点开门？", "Wann ist das Büro geöffnet?"),
    "within 30 days": ("경비는 언제까지 청구하나요?", "报销申请的期限是多久？", "Bis wann reiche ich Spesen ein?"),
    "fourth day": ("진단서는 언제 필요한가요?", "什么时候需要医生证明？", "Ab wann brauche ich ein ärztliches Attest?"),
}


async def ask_across_languages(settings: Settings) -> None:
    async with scratch_services(settings) as services:
        for one in services.ingester.from_terminal([str(resources.files("bot") / "samples")]):
            await services.ingester._store(one, Placement())
        for position, language in enumerate(_LANGUAGES):
            counts = Counter[str]()
            for fact, questions in _QUESTIONS.items():
                [hit] = await services.engine.search(questions[position], Viewer.everything(), 1)
                answer = await services.engine.ask(questions[position], Viewer.everything())
                counts["found first"] += fact in hit.passage.text
                counts["quoted first"] += bool(answer.citations) and fact in answer.citations[0].quote
                counts[answer.status] += 1
            print_row("samples", language, {"questions": len(_QUESTIONS), **counts})


def main() -> None:
    with temporary_home() as settings:
        asyncio.run(ask_across_languages(settings))


if __name__ == "__main__":
    typer.run(main)
