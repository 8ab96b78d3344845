"""Adds documents from chat, lists them and removes them."""

from bot.chat.feature import ButtonHandler, CommandHandler, Erasure, Feature, JobQueue, RequestHandler, Slot
from bot.chat.features.documents import library, offers, phrases, threads, uploads
from bot.chat.requests import FilesShared, SaveThread, Upload

_UPLOADS = "uploads"  # A queue of their own, so that they starve nothing.
_QUOTED_OR_URL = r"""["“'].+["”']|https?://\S+"""
# "remove my badge photo" and "remove Ben from the rota" are questions.
_BARE_TITLE = r"(?!(an?|my|our|me|myself|someone|somebody)\b)(?!(.*\s)?from\s)[^?？]*"


async def _forget(erasure: Erasure) -> None:
    theirs = "SELECT FROM documents WHERE owner ~* %(who)s OR audience ~* %(named)s"
    erasure.kept["documents"] += await erasure.run(theirs)


FEATURE = Feature(
    commands=[
        CommandHandler(
            "ingest",
            parse=uploads.parse,
            argument=r"((company|--audience|\S*[/.]\S*[^\s?？])(\s+|$))*",
            help="`{prefix}ingest URL` adds a page or file for this channel. "
            "Admins can end with `company` to share it with everyone.",
            help_on={
                "teams": "`ingest URL` adds a page or file for this conversation. "
                "Admins can end with `company` to share it with everyone."
            },
            menu="Add a page or file: ingest URL",
        ),
        CommandHandler(
            "docs",
            library.list_readable,
            argument=r"[^\s?？]*",
            help="`{prefix}docs` lists the documents that you can read.",
            menu="List the documents that you can read",
        ),
        CommandHandler(
            "remove",
            library.remove,
            argument=f"{_QUOTED_OR_URL}|{_BARE_TITLE}",
            help="`{prefix}remove TITLE` removes one of your documents.",
            help_on={"teams": '`remove "TITLE"` removes one of your documents.'},
            menu='Remove one of your documents: remove "TITLE"',
        ),
    ],
    buttons=[ButtonHandler(action, offers.on_click) for action in ("add_here", "add_company", "dismiss")],
    requests=[
        RequestHandler(Upload, uploads.add, lambda upload: Slot(_UPLOADS, upload.person.key), phrases.ADDING),
        RequestHandler(SaveThread, threads.save, lambda request: Slot(_UPLOADS, request.conversation.key)),
        RequestHandler(FilesShared, offers.make_offer),
    ],
    messages=[offers.Offer],
    queues=[JobQueue(_UPLOADS, 2)],
    forget=_forget,
)
