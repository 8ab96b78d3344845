"""Opens a personal chat. Teams allows that with someone who has the app, or is in a team that has it."""

import logging

from bot.chat import phrases
from bot.chat.platform import Undeliverable
from bot.chat.requests import Conversation
from bot.teams.connector import Connector, Refused
from bot.teams.directory import TeamsDirectory
from bot.teams.records import Place
from rag_engine.audience import Identity
from rag_engine.errors import VouchError

log = logging.getLogger(__name__)


class Unreachable(Undeliverable, VouchError):
    """Someone who asked for a private reply is shown this where they asked."""


async def open_chat(
    connector: Connector, directory: TeamsDirectory, person: Identity, met_in: Identity
) -> Conversation:
    records = connector.records
    # A reviewer may be wanted for a question from Slack or the terminal. The whole tenant has one service.
    if not (via := await records.place(met_in.id) or await records.any_place()):
        raise _unreachable(person, "Teams has sent Vouch nothing yet")
    body = {
        "isGroup": False,
        "bot": connector.bot,
        # The Entra id will do only for someone who has the app.
        "members": [{"id": await directory.account_of(person) or person.id}],
        "tenantId": records.tenant,
        "channelData": {"tenant": {"id": records.tenant}},
    }
    try:
        chat = (await connector.call(via.id, "POST", "conversations", body=body)).get("id")
    except Refused as error:
        raise _unreachable(person, str(error)) from None
    if not chat or (chat == via.id and via.kind != "personal"):
        raise _unreachable(person, "Teams opened none")
    await records.save(Place(chat, via.service_url, None, "personal"))
    return Conversation(place=records.identity(chat), direct=True)


def _unreachable(person: Identity, cause: str) -> Unreachable:
    log.warning(
        "There is no personal chat with teams:%s (%s). Add Vouch to a team that they are in, "
        "or install it for them with an app setup policy",
        person.id,
        cause,
    )
    return Unreachable(phrases.NO_PRIVATE_ROUTE)
