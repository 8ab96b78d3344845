"""Who may read what someone adds from chat or in the console."""

from dataclasses import replace

from bot.chat import audiences
from bot.chat.features.documents import phrases
from bot.chat.requests import AudienceChoice, Conversation, Request
from bot.services import Services
from ingestion.index import Placement
from ingestion.pipeline import Input
from rag_engine.audience import COMPANY, Identity, Viewer, audience_of, format_audience
from rag_engine.errors import VouchError
from rag_engine.knowledge import audiences_in_use
from rag_engine.store import Database

_NAMESAKES = """
SELECT source, origin FROM documents WHERE starts_with(origin, %(owner)s || ' in ') AND audience = %(audience)s
AND md5(source) IN (SELECT md5(name) FROM unnest(%(names)s::text[]) name) ORDER BY origin = %(origin)s
"""


async def place(services: Services, request: Request, choice: AudienceChoice | None) -> tuple[Placement, bool]:
    """Where what this person adds belongs, and whether they were refused the company."""
    person = request.person
    conversation = request.conversation
    mine = audience_of("user", person)
    here = mine if conversation.direct else audience_of("channel", conversation.place)
    refused = choice == "company" and not await audiences.may_publish(services, person, conversation)
    chosen = None
    default = here
    if refused:
        viewer = await audiences.viewer_in(services, person, conversation)
        if COMPANY not in viewer.audiences:  # What was meant for the company must not fall to outsiders.
            default = mine
    elif choice == "company":
        chosen = COMPANY
    elif choice == "here":
        chosen = here
    elif choice == "me":
        chosen = mine
    placement = Placement(origin=f"{person.key} in {here}", owner=person.key, audience=chosen, default_audience=default)
    return placement, refused


async def place_for(services: Services, person: Identity | None, chat: Conversation | None, audience: str) -> Placement:
    """For the console, where the audience is chosen outright. It is as if sent in `chat`, their direct conversation."""
    if not (person and chat):
        return Placement(audience=audience)
    viewer = await audiences.private_viewer(services, person, chat)
    if audience not in await audiences_for(services, person, chat, viewer):
        raise VouchError(phrases.NOT_THEIR_AUDIENCE)
    placement, _ = await place(services, Request(person=person, conversation=chat), "me")
    return replace(placement, audience=audience)


async def as_next_versions(db: Database, inputs: list[Input], placement: Placement) -> list[Input]:
    """What the person added in a channel, under the same name and for the same readers, is the same document."""
    given = vars(placement) | {"names": [one.source for one in inputs]}
    origins = {row["source"]: row["origin"] for row in await db.all(_NAMESAKES, given)}
    return [
        replace(one, placement=replace(placement, origin=origins.get(one.source, placement.origin))) for one in inputs
    ]


async def audiences_for(
    services: Services, person: Identity | None, chat: Conversation | None, viewer: Viewer
) -> list[str]:
    """Those that the console offers. A channel is among them once it has a document."""
    in_use = await audiences_in_use(services.db, viewer)
    if not (person and chat):
        return list(dict.fromkeys([COMPANY, *in_use]))
    company = [COMPANY] if await audiences.may_publish(services, person, chat) else []
    # A channel that was named by a flag has no tenant, and is the same channel.
    channels = {format_audience(one): one for one in sorted(in_use, key=len) if one.startswith("channel:")}
    return [*company, *channels.values(), audience_of("user", person)]
