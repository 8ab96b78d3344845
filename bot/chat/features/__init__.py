"""Everything that Vouch does in chat. Each name is a file or a folder here. The help follows this order,
and so does a question on its way past the features that may intercept it.
"""

from bot.chat.registry import Registry

FEATURES = Registry(
    __name__,
    [
        "topics",
        "listening",
        "help",
        "ask",
        "documents",
        "sources",
        "threads",
        "conflicts",
        "checks",
        "indexing",
        "quiz",
        "context",
        "reviews",
        "keep",
        "notices",
        "console",
        "home",
        "privacy",
        "extraction",
        "insight",
    ],
)
