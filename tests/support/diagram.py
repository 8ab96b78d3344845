"""Draws the workflow in docs/architecture.md from its steps. To rewrite it: python -m tests.support.diagram"""

import re
from pathlib import Path
from typing import get_args, get_type_hints

from workflows.events import StopEvent
from workflows.utils import get_steps_from_class

from rag_engine.answering.events import Understand
from rag_engine.workflow import AnswerWorkflow

PAGE = Path(__file__).parents[2] / "docs/architecture.md"
_DRAWING = re.compile(r"(?s)```mermaid\n.*?```")


def diagram(workflow):
    # In the order of the source, so that the diagram reads as the code does.
    names = get_steps_from_class(workflow)
    steps = {name: get_type_hints(getattr(workflow, name)) for name in vars(workflow) if name in names}
    senders = {"question": [Understand]} | {name: _events(hints.pop("return")) for name, hints in steps.items()}
    takers = {name: [event for hint in hints.values() for event in _events(hint)] for name, hints in steps.items()}
    takers["answer"] = [StopEvent]
    arrows = [
        f"    {sender} --> {taker}"
        for sender, events in senders.items()
        for event in events
        for taker in takers
        if event in takers[taker]
    ]
    return "\n".join(["```mermaid", "flowchart TD", "    question([question])", "    answer([answer])", *arrows, "```"])


def _events(hint):
    return get_args(hint) or (hint,)


def redrawn(page):
    page, found = _DRAWING.subn(lambda _: diagram(AnswerWorkflow), page)
    assert found == 1, f"{PAGE} must hold one mermaid block"
    return page


if __name__ == "__main__":
    PAGE.write_text(redrawn(PAGE.read_text("utf-8")), "utf-8")
