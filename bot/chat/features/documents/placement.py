"""Who may read what someone adds from chat."""

from bot.chat import audiences
from bot.chat.requests import AudienceChoice, Request
from bot.services import Services
from ingestion.index import Placement
from rag_engine.audience import COMPANY, audience_of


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
