"""Each module here has the `ROUTES` of one page."""

from bot.console.pages import changes, glossary, help_channels, prominence, topics, try_it

ROUTES = [
    *changes.ROUTES,
    *prominence.ROUTES,
    *try_it.ROUTES,
    *glossary.ROUTES,
    *topics.ROUTES,
    *help_channels.ROUTES,
]
