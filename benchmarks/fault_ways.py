"""The ways in which people reach Vouch in the fault run, each with the one message that must come of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from benchmarks.fault_rig import Post, UnreliableSlack, UnreliableTeams

CODES = {"garage": "4711", "library": "2593", "workshop": "8046"}
HOTLINE = "Call 555 0100."
WAYS = {
    "direct": 4,
    "mention": 4,
    "help channel": 3,
    "thread": 3,
    "forward": 2,
    "handover": 1,
    "keep": 1,
    "sensitive": 2,
}
"""With how often each is taken."""


@dataclass(frozen=True)
class Expected:
    words: str
    posts: Callable[[], list[Post]]
    """What has come of it, once the run is over."""


class Office:
    """One platform's help channel, and a reviewer who gets what Vouch cannot answer there."""

    def __init__(self, platform: UnreliableSlack | UnreliableTeams) -> None:
        self.platform = platform
        self.reviewer = platform.admin
        self.help_channel = platform.add_channel("help", platform.ana, platform.ben, platform.admin)

    async def ask(self, way: str, number: int, room: str) -> Expected:
        """Each in a conversation of its own."""
        platform, question = self.platform, f"What is the code for the {room}?"
        match way:
            case "direct":
                asked = await platform.dm(question, user=platform.new_person(number))
            case "mention":
                asked = await platform.mention(question)
            case "help channel":
                asked = await platform.say(question, channel=self.help_channel)
            case "thread":
                thread = await platform.say(question, user=platform.ben)
                asked = await platform.mention("can you answer this?", thread=thread)
            case "forward":
                quoted = await platform.say(question, user=platform.ben)
                asked = await platform.dm("", user=platform.new_person(number), quoting=quoted)
            case "sensitive":
                asked = await platform.dm("my manager is harassing me", user=platform.new_person(number))
                return Expected(HOTLINE, lambda: platform.replies_to(asked))
            case _:
                return await self._for_the_reviewer(way, f"How do I order spare part {100_000 + number}?")
        return Expected(CODES[room], lambda: platform.replies_to(asked))

    async def _for_the_reviewer(self, way: str, question: str) -> Expected:
        platform = self.platform
        if way == "handover":
            await platform.say(question, channel=self.help_channel)
        else:
            answer = "Spare parts are ordered with the green form on the intranet."
            await platform.say(answer, user=self.reviewer, thread=await platform.say(question))
        return Expected(question, lambda: [post for post in self._sent_to_reviewer if question in post.text])

    @cached_property
    def _sent_to_reviewer(self) -> list[Post]:
        return self.platform.sent_to(self.reviewer)
