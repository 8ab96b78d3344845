"""Adds documents from chat, lists them and removes them."""

from bot.chat.feature import ButtonHandler, Chore, CommandHandler, Erasure, Feature, JobQueue, RequestHandler, Slot
from bot.chat.features.documents import library, offers, pasting, phrases, receipts, threads, uploads, wording
from bot.chat.requests import FilesShared, SaveThread, Upload

_UPLOADS = "uploads"  # A queue of their own, so that they starve nothing.
_QUOTED_OR_URL = r"""["“'].+["”']|https?://\S+"""
# "remove my badge photo" and "remove Ben from the rota" are questions.
_BARE_TITLE = r"(?!(an?|my|our|me|myself|someone|somebody)\b)(?!(.*\s)?from\s)[^?？]*"
# So is "docs for onboarding".
_WORDS_OF_A_TITLE = r"(?!(for|on|about|to|of|in|that|is|are|say|says)\s)[^?？\n]*"


async def _forget(erasure: Erasure) -> None:
    theirs = "SELECT FROM documents WHERE owner ~* %(who)s OR audience ~* %(named)s"
    erasure.kept["documents"] += await erasure.run(theirs)
    await erasure.run("DELETE FROM receipts WHERE owner ~* %(who)s")


FEATURE = Feature(
    commands=[
        CommandHandler(
            "ingest",
            pasting.ask_what_was_meant,
            parse=wording.parse,
            argument=wording.LINKS_OR_TEXT,
            aliases={"add": wording.WEB_LINKS},
            help="`{prefix}ingest URL` adds a page or file for this channel. Pasted text may take the link's place.\n"
            "Admins can end a link with `company` to share it with everyone.",
            help_on={
                "teams": "`ingest URL` adds a page or file for this conversation, and `ingest` alone takes text. "
                "Admins can end a link with `company` to share it with everyone."
            },
            menu="Add a page, a file or pasted text: ingest URL",
            public=True,
        ),
        CommandHandler(
            "docs",
            library.list_readable,
            argument=_WORDS_OF_A_TITLE,
            aliases={"documents": "", "docs?": "", "documents?": "", "list": library.ALL_DOCUMENTS},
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
    buttons=[
        *(ButtonHandler(action, offers.on_click) for action in ("add_here", "add_company", "dismiss")),
        ButtonHandler(pasting.PASTE, pasting.add_text, form=pasting.text_box),
        ButtonHandler(pasting.ADD_TEXT, pasting.add_text),
        ButtonHandler(pasting.ASK_INSTEAD, pasting.ask_instead),
    ],
    requests=[
        RequestHandler(Upload, uploads.add, lambda upload: Slot(_UPLOADS, upload.person.key), phrases.ADDING),
        RequestHandler(SaveThread, threads.save, lambda request: Slot(_UPLOADS, request.conversation.key)),
        RequestHandler(FilesShared, offers.make_offer),
    ],
    messages=[offers.Offer],
    queues=[JobQueue(_UPLOADS, 2)],
    chores=[Chore(receipts.drop_old_receipts, pause_seconds=3600)],
    forget=_forget,
)
