"""Lets a test say how much time has passed for what async-lru remembers."""

import asyncio
from collections import OrderedDict


class CacheClock:
    """Start it before the lookups. async-lru forgets an entry by a timer that pops it from an OrderedDict."""

    def __init__(self, monkeypatch):
        self._now = 0
        self._timers = []
        loop = asyncio.get_running_loop()
        call_later = loop.call_later

        def watched(delay, callback, *arguments, **options):
            timer = call_later(delay, callback, *arguments, **options)
            if isinstance(getattr(callback, "__self__", None), OrderedDict):
                self._timers.append((self._now + delay, timer, lambda: callback(*arguments)))
            return timer

        monkeypatch.setattr(loop, "call_later", watched)

    def move_to(self, seconds):
        self._now = seconds
        for due, timer, forget in self._timers:
            if due <= seconds and not timer.cancelled():
                timer.cancel()
                forget()
