"""A small company's documents, asked about with Claude's help."""

from bot.settings import load_settings
from rag_engine.answer import Turn
from tests.support.library import Library

LEAVE = "# Leave\n\nStaff get 25 days of annual leave a year. Unused days lapse on 31 March."
CONTRACTORS = "# Contractors\n\nContractors get 10 days of unpaid leave a year."
HOTELS = "# Hotels\n\nThe hotel limit is 150 euros a night. Book at https://travel.acme.example/hotels."
EASY = "How many days of annual leave do staff get?"
VAGUE = "Is there time off for a wedding?"
EARLIER = [Turn(question=EASY, standalone=EASY, answer="Staff get 25 days. [1]")]


class Office(Library):
    def configure(self, **settings):
        """Call this once, before the first question."""
        self.services.engine.settings = load_settings(**settings)


def steps(answer, name):
    return [step.detail for step in answer.trace if step.step == name]
