"""Each module here has the `ROUTES` of one page."""

from bot.console.pages import changes, prominence

ROUTES = [
    *changes.ROUTES,
    *prominence.ROUTES,
]
