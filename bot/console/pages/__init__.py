"""Each module here has the `ROUTES` of one page."""

from bot.console.pages import changes, documents, prominence, sources, uploads

ROUTES = [
    *uploads.ROUTES,
    *documents.ROUTES,
    *sources.ROUTES,
    *changes.ROUTES,
    *prominence.ROUTES,
]
