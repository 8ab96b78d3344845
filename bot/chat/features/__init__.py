"""Everything that Vouch does in chat. Each name is a file or a folder here. The help follows this order."""

from bot.chat.registry import Registry

FEATURES = Registry(
    __name__,
    [
        "help",
        "ask",
        "documents",
        "sources",
        "conflicts",
        "quiz",
        "reviews",
        "notices",
        "home",
        "privacy",
        "extraction",
    ],
)
