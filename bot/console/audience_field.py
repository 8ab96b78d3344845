"""The choice of readers, in the forms that add documents and sources."""

from bot.chat.features.documents.placement import audiences_for
from bot.console.visit import Visit
from rag_engine.audience import parse_audience
from rag_engine.errors import VouchError


async def offered_audiences(visit: Visit) -> list[str]:
    return await audiences_for(visit.services, visit.operator.person, visit.operator.conversation, visit.viewer)


async def chosen_audience(visit: Visit) -> str:
    """Whether a person may choose it is for `place_for` to say. The terminal's link may also type one."""
    chosen = visit.form.get("audience", "")
    if not chosen:
        raise VouchError("Choose who may read it.")
    if visit.operator.person or chosen in await offered_audiences(visit):
        return chosen
    return parse_audience(visit.form.get("other", "").strip())
