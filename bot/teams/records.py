"""The places and people that Teams has told us of."""

from dataclasses import dataclass

from bot.chat.platform import Undeliverable
from bot.teams.activities import Account, Incoming
from rag_engine.audience import Identity
from rag_engine.store import Database

# Not every activity says all of this, so what an earlier one said is kept.
_SAVE_PLACE = """
INSERT INTO teams_places AS old (tenant, id, service_url, team, kind) VALUES (%s, %s, %s, %s, %s)
ON CONFLICT (tenant, id) DO UPDATE SET service_url = excluded.service_url, team = coalesce(excluded.team, old.team),
    kind = CASE WHEN old.kind = 'meeting' THEN old.kind ELSE coalesce(excluded.kind, old.kind) END
"""
_SAVE_PERSON = """
INSERT INTO teams_people AS old (tenant, id, account, name, locale) VALUES (%s, %s, %s, %s, %s)
ON CONFLICT (tenant, id) DO UPDATE SET account = excluded.account, name = coalesce(nullif(excluded.name, ''), old.name),
    locale = coalesce(excluded.locale, old.locale)
"""


@dataclass(frozen=True)
class Place:
    id: str
    service_url: str
    team: str | None
    kind: str | None


@dataclass(frozen=True)
class Person:
    account: str
    name: str
    locale: str | None


class Records:
    def __init__(self, db: Database, tenant: str) -> None:
        self._db, self.tenant = db, tenant

    def identity(self, native: str) -> Identity:
        return Identity(platform="teams", tenant=self.tenant, id=native)

    async def remember(self, activity: Incoming) -> None:
        """Only for an activity that has been authenticated."""
        team = activity.channel_data.team.id or None
        await self.save(Place(activity.place, activity.service_url, team, activity.kind))
        await self.save_person(activity.sender, activity.locale)

    async def save_person(self, account: Account, locale: str | None = None) -> None:
        await self._db.execute(_SAVE_PERSON, [self.tenant, account.person, account.id, account.name, locale])

    async def save(self, place: Place) -> None:
        await self._db.execute(_SAVE_PLACE, [self.tenant, place.id, place.service_url, place.team, place.kind])

    async def place(self, native: str) -> Place | None:
        return await self._one_place("(tenant, id) = (%s, %s)", [self.tenant, native])

    async def any_place(self) -> Place | None:
        return await self._one_place("tenant = %s", [self.tenant])

    async def _one_place(self, condition: str, values: list[str]) -> Place | None:
        query = f"SELECT id, service_url, team, kind FROM teams_places WHERE {condition} LIMIT 1"
        row = await self._db.one(query, values)
        return Place(**row) if row else None

    async def one_channel_of_each_team(self) -> list[Place]:
        rows = await self._db.all(
            "SELECT DISTINCT ON (team) id, service_url, team, kind FROM teams_places "
            "WHERE tenant = %s AND team IS NOT NULL ORDER BY team",
            [self.tenant],
        )
        return [Place(**row) for row in rows]

    async def channels(self) -> list[Identity]:
        rows = await self._db.all("SELECT id FROM teams_places WHERE tenant = %s AND team IS NOT NULL", [self.tenant])
        return [self.identity(row["id"]) for row in rows]

    async def people_called(self, name: str) -> dict[Identity, str]:
        query = "SELECT id, name FROM teams_people WHERE tenant = %s AND strpos(lower(name), lower(%s)) > 0"
        return {self.identity(row["id"]): row["name"] for row in await self._db.all(query, [self.tenant, name])}

    async def addressable(self, place: str) -> Place:
        if known := await self.place(place):
            return known
        raise Undeliverable("Teams has sent nothing from this conversation, so its address is not known")

    async def person(self, native: str) -> Person | None:
        row = await self._db.one(
            "SELECT account, name, locale FROM teams_people WHERE (tenant, id) = (%s, %s)", [self.tenant, native]
        )
        return Person(**row) if row else None
