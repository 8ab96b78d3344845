"""Each module here has the `ROUTES` of one page."""

from bot.console.pages import (
    changes,
    conflicts,
    documents,
    glossary,
    help_channels,
    overview,
    prominence,
    questions,
    reviews,
    sources,
    topics,
    try_it,
    uploads,
    verified,
    verified_imports,
)

# A fixed path comes before one with an id in its place.
ROUTES = [
    *overview.ROUTES,
    *reviews.ROUTES,
    *questions.ROUTES,
    *try_it.ROUTES,
    *verified_imports.ROUTES,
    *verified.ROUTES,
    *uploads.ROUTES,
    *documents.ROUTES,
    *prominence.ROUTES,
    *sources.ROUTES,
    *conflicts.ROUTES,
    *glossary.ROUTES,
    *topics.ROUTES,
    *help_channels.ROUTES,
    *changes.ROUTES,
]
