"""Plays the recorded replies. They name passages by a few quoted words, so they outlive a change to search."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rag_engine.language.inline_links import without_targets
from tests.fakes.claude import FakeClaude, cite, http_error, roles
from tests.fakes.claude.request import Request

REPLIES = Path(__file__).with_name("replies.toml")


def holds(text: str, words: str) -> bool:
    """Whether the text has these words in a row, whatever their case, punctuation and links."""

    def plain(some: str) -> str:
        return " ".join(re.findall(r"[^\W_]+", without_targets(some).casefold()))

    return f" {plain(words)} " in f" {plain(text)} "


class Recording:
    """For each call, gives the first of the question's replies for that step whose quoted words are in the request."""

    def __init__(self, claude: FakeClaude) -> None:
        self.question = ""
        """The question that is being asked, after any that it follows."""
        self.unanswered: dict[str, tuple[str, Request]] = {}
        """For each question, the step and the request of its first call that had no reply."""
        self._replies = tomllib.loads(REPLIES.read_text("utf-8"))
        claude.on("", lambda request: self._reply("other", request, lambda recorded, _: recorded))
        claude.on(roles.PLANNER, lambda request: self._reply("plan", request, _plan))
        claude.on(roles.GRADER, lambda request: self._reply("grade", request, _grade))
        claude.on(roles.WRITER, lambda request: self._reply("write", request, _answer))
        claude.on(roles.STRICTER, lambda request: self._reply("write_again", request, _answer))
        claude.on(roles.CHECKER, lambda request: self._reply("check", request, _check))

    def _reply(self, step: str, request: Request, build: Callable[[Any, Request], Any]) -> Any:
        for recorded in self._replies.get(self.question, {}).get(step, []):
            if reply := build(recorded, request):
                return reply
        self.unanswered.setdefault(self.question, (step, request))
        return http_error(400, message="No reply is recorded for this call.")


def _plan(recorded: dict[str, Any], _: Request) -> Any:
    return roles.plan(**recorded)


def _grade(recorded: dict[str, Any], request: Request) -> Any:
    """The verdict rests on the passages under `needs`. Those under `also` are useful if they are there."""
    given = roles.given(request)
    passages = given["passages"]
    if recorded.get("next_search") in given["tried"]:
        return None

    def numbers(words: str) -> list[int]:
        return [passage["number"] for passage in passages if holds(passage["text"], words)]

    needs = recorded.get("needs", [])
    if not all(map(numbers, needs)):
        return None
    useful = {number for words in [*needs, *recorded.get("also", [])] for number in numbers(words)}
    return {"verdict": recorded["verdict"], "useful": sorted(useful), "next_search": recorded.get("next_search", "")}


def _answer(recorded: list[list[str]], request: Request) -> Any:
    """Each claim is its text, and then words from each sentence that it cites."""
    sentences = [block["text"] for passage in request.passages for block in passage["content"]]
    claims = []
    for text, *quotes in recorded:
        cited = [next((sentence for sentence in sentences if holds(sentence, words)), None) for words in quotes]
        if None in cited:
            return None
        claims.append(cite(text, *cited) if cited else text)
    return claims


def _check(recorded: dict[str, Any], request: Request) -> Any:
    """`of` is a few words of the answer that was checked. A reason follows a few words of its claim."""
    claims = roles.given(request)["claims"]
    if not holds(" ".join(claim["text"] for claim in claims), recorded["of"]):
        return None

    def reasons(kind: str) -> list[dict[str, Any]]:
        return [
            {"claim": claim["number"], "reason": reason}
            for words, reason in recorded.get(kind, [])
            for claim in claims
            if holds(claim["text"], words)
        ]

    return {"derived": reasons("derived"), "unsupported": reasons("unsupported"), "answers": recorded["answers"]}


def save_requests(unanswered: dict[str, tuple[str, Request]], path: Path) -> None:
    calls = [
        {"question": asked, "step": step, "request": request.body} for asked, (step, request) in unanswered.items()
    ]
    path.write_text(json.dumps(calls, ensure_ascii=False, indent=1), "utf-8")
