"""Topics as they are stored. The terminal and chat both manage them through these functions."""

from collections.abc import Sequence
from uuid import UUID, uuid4

from pydantic import BaseModel, ConfigDict, Field

from rag_engine.audience import Identity
from rag_engine.errors import VouchError
from rag_engine.language import clean
from rag_engine.store import Connection, Database, fetch_one

GROUP = "group:"
_LONGEST = {"name": 60, "description": 500, "reply": 2000}
NO_NAME = "A topic needs a name, such as Payroll."
TOO_LONG = "A topic's {part} may have {limit} characters. Shorten it."
NO_OWNER = "Name at least one owner with --owner, who will get the topic's questions."
REPLY_NOT_SENSITIVE = "Only a sensitive topic has a fixed reply. Add --sensitive, or leave out --reply."
NO_SUCH_TOPIC = "There is no topic {name}. List the topics to see their names."
NAME_TAKEN = "There is already a topic called {name}. Change that one, or choose another name."
_SAVE = """
INSERT INTO topics VALUES (%(id)s, %(name)s, %(about)s, %(owners)s::text[], %(sensitive)s, %(reply)s)
ON CONFLICT (lower(name)) DO UPDATE SET (name, about, owners, sensitive, reply)
    = (excluded.name, excluded.about, excluded.owners, excluded.sensitive, excluded.reply)
"""


class Topic(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: UUID = Field(default_factory=uuid4)
    name: str
    about: str = ""
    owners: tuple[str, ...] = ()
    """For a sensitive topic they are its contacts, and are sent nothing."""
    sensitive: bool = False
    reply: str = ""

    @property
    def people(self) -> list[Identity]:
        return [Identity.from_setting(owner) for owner in self.owners if not owner.startswith(GROUP)]

    @property
    def groups(self) -> list[Identity]:
        return [Identity.from_setting(owner.removeprefix(GROUP)) for owner in self.owners if owner.startswith(GROUP)]


def checked_topic(
    name: str, about: str = "", owners: Sequence[str] = (), *, sensitive: bool = False, reply: str = ""
) -> Topic:
    name, about, reply = " ".join(clean(name).split()), clean(about).strip(), clean(reply).strip()
    if not name:
        raise VouchError(NO_NAME)
    for (part, limit), text in zip(_LONGEST.items(), (name, about, reply), strict=True):
        if len(text) > limit:
            raise VouchError(TOO_LONG.format(part=part, limit=limit))
    if not (owners or sensitive):
        raise VouchError(NO_OWNER)
    if reply and not sensitive:
        raise VouchError(REPLY_NOT_SENSITIVE)
    named = tuple(dict.fromkeys(map(_checked_owner, owners)))
    return Topic(name=name, about=about, owners=named, sensitive=sensitive, reply=reply)


def _checked_owner(text: str) -> str:
    owner = Identity.from_setting(text.removeprefix(GROUP).removeprefix("@"))
    prefix = GROUP if text.startswith(GROUP) else ""
    if owner.platform == "teams":
        return f"{prefix}teams:{owner.id.lower()}"
    return (GROUP if owner.id.startswith("S") else prefix) + owner.id


async def save_topic(connection: Connection, topic: Topic) -> None:
    """It replaces a topic of the same name, whose open questions it takes over."""
    await connection.execute(_SAVE, topic.model_dump() | {"owners": list(topic.owners)})


async def save_topic_by_id(connection: Connection, topic: Topic) -> None:
    """It may rename a topic, which keeps its questions and answers, and never replaces another."""
    await connection.execute("LOCK topics IN SHARE ROW EXCLUSIVE MODE")
    namesake = "SELECT name FROM topics WHERE lower(name) = lower(%s) AND id <> %s"
    if other := await fetch_one(connection, namesake, [topic.name, topic.id]):
        raise VouchError(NAME_TAKEN.format(name=other["name"]))
    await connection.execute("UPDATE topics SET name = %s WHERE id = %s", [topic.name, topic.id])
    await save_topic(connection, topic)


async def remove_topic(connection: Connection, name: str) -> None:
    name = " ".join(clean(name).split())
    if not await fetch_one(connection, "DELETE FROM topics WHERE lower(name) = lower(%s) RETURNING id", [name]):
        raise VouchError(NO_SUCH_TOPIC.format(name=name))


async def list_topics(db: Database) -> list[Topic]:
    return [Topic(**row) for row in await db.all("SELECT * FROM topics ORDER BY lower(name)")]


async def routed_topics(db: Database) -> list[Topic]:
    """Those whose owners are sent questions."""
    return [topic for topic in await list_topics(db) if not topic.sensitive]


async def topic_by_id(db: Database, topic: UUID | None) -> Topic | None:
    return await _routed(db, "%s", topic)


async def topic_of_answer(db: Database, answer: UUID) -> Topic | None:
    return await _routed(db, "(SELECT topic_id FROM answers WHERE id = %s)", answer)


async def topic_of_verified(db: Database, verified: UUID) -> Topic | None:
    return await _routed(db, "(SELECT topic_id FROM verified WHERE id = %s)", verified)


async def file_under(connection: Connection, answer: UUID, topic: Topic | None) -> None:
    filing = "UPDATE answers SET topic_id = (SELECT id FROM topics WHERE id = %s) WHERE id = %s"
    await connection.execute(filing, [topic and topic.id, answer])


async def _routed(db: Database, its_id: str, parameter: UUID | None) -> Topic | None:
    row = await db.one(f"SELECT * FROM topics WHERE NOT sensitive AND id = {its_id}", [parameter])
    return Topic(**row) if row else None
