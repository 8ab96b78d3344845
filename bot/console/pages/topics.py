"""Set-up: topics and their owners. As in chat, they are for admins."""

import re

from aiohttp import web

from bot.chat.features.topics import store
from bot.chat.features.topics.commands import REMOVED, SAVED
from bot.chat.features.topics.owners import find_owner, named_owners, owner_id
from bot.chat.features.topics.store import Topic
from bot.console.routes import Action, Page
from bot.console.visit import NotFound, Visit
from rag_engine.errors import VouchError

_HOME = "/console/setup/topics"
_WITHOUT_FLAGS = {
    store.NO_OWNER: "Name at least one owner, who will get the topic's questions.",
    store.REPLY_NOT_SENSITIVE: "Only a sensitive topic has a fixed reply. Mark it as sensitive, or empty the reply.",
}


async def index(visit: Visit) -> web.Response:
    topics = await store.list_topics(visit.services.db) if visit.operator.admin else []
    return await visit.render("setup/topics.html", topics=[(one, named_owners(visit.services, one)) for one in topics])


async def new(visit: Visit) -> web.Response:
    return await _form(visit, None)


async def show(visit: Visit) -> web.Response:
    return await _form(visit, await _topic(visit))


async def add(visit: Visit) -> web.Response:
    return await _save(visit, "Added a topic", await _entered(visit))


async def edit(visit: Visit) -> web.Response:
    old = await _topic(visit)
    return await _save(visit, "Changed a topic", (await _entered(visit)).model_copy(update={"id": old.id}))


async def remove(visit: Visit) -> web.Response:
    topic = await _topic(visit)
    async with visit.services.db.transaction() as connection:
        await store.remove_topic(connection, topic.name)
    return await visit.done("Removed a topic", subject=topic.name, message=REMOVED.format(name=topic.name), to=_HOME)


async def _form(visit: Visit, topic: Topic | None) -> web.Response:
    owners = named_owners(visit.services, topic) if topic else {}
    if person := visit.operator.person:
        owners.setdefault(owner_id(person), person)
    return await visit.render("setup/topic.html", topic=topic, owners=owners)


async def _topic(visit: Visit) -> Topic:
    wanted = visit.id()
    if topic := next((one for one in await store.list_topics(visit.services.db) if one.id == wanted), None):
        return topic
    raise NotFound("This topic has been removed.")


async def _entered(visit: Visit) -> Topic:
    form = visit.form
    names = filter(None, map(str.strip, re.split(r"[,;\n]", form.get("more", ""))))
    owners = [*form.getall("owner", []), *[await find_owner(visit.services, name) for name in names]]
    name, about, reply = (form.get(field, "") for field in ("name", "about", "reply"))
    try:
        return store.checked_topic(name, about, owners, sensitive="sensitive" in form, reply=reply)
    except VouchError as error:
        raise VouchError(_WITHOUT_FLAGS.get(str(error), str(error))) from None


async def _save(visit: Visit, action: str, topic: Topic) -> web.Response:
    async with visit.services.db.transaction() as connection:
        await store.save_topic_by_id(connection, topic)
    return await visit.done(action, subject=topic.name, link=_HOME, message=SAVED.format(name=topic.name), to=_HOME)


ROUTES = [
    Page("/setup/topics", index),
    Page("/setup/topics/new", new, admin=True),
    Action("/setup/topics/add", add, admin=True),
    Page("/setup/topics/{id}", show, admin=True),
    Action("/setup/topics/{id}/save", edit, admin=True),
    Action("/setup/topics/{id}/remove", remove, admin=True),
]
