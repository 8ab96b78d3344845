"""Groups of terms that mean the same: the built-in ones of `glossary.txt`, and the admins', which override them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from uuid import uuid4

from rag_engine.errors import VouchError
from rag_engine.language.terms import terms
from rag_engine.language.text import clean, shorten
from rag_engine.retrieval.vocabulary.keys import MAX_WORDS, Span, key_of, words_of
from rag_engine.store.database import Connection, Database, fetch_all

_MAX_CHARACTERS = 100
_MAX_TERMS = 50
_GROUPS = "SELECT array_agg(term ORDER BY position) AS terms FROM glossary {} GROUP BY group_id"
_WITH_KEYS = "WHERE group_id IN (SELECT group_id FROM glossary WHERE key = ANY (%s::text[]))"
# Pages by each group's first term. A term that is alone in its group has been removed.
_PAGE = """
SELECT (SELECT array_agg(term ORDER BY position) FROM glossary g WHERE g.group_id = page.group_id) AS terms FROM (
    SELECT group_id, (array_agg(lower(term) ORDER BY position))[1] AS first FROM glossary GROUP BY group_id
    HAVING count(*) > 1 AND bool_or(strpos(key, %(words)s) > 0) ORDER BY 2, 1 LIMIT %(limit)s OFFSET %(offset)s
) page ORDER BY first, group_id
"""
_SAVE = """
INSERT INTO glossary VALUES (%s, %s, %s, %s)
ON CONFLICT (key) DO UPDATE SET term = excluded.term, group_id = excluded.group_id, position = excluded.position
"""

Terms = dict[str, str]
"""A group's terms by their keys."""


@dataclass(frozen=True)
class Group:
    terms: list[str]
    built_in: bool = False


async def list_groups(db: Database) -> list[Group]:
    """The admins' groups, and then what those leave of the built-in ones."""
    return await own_groups(db) + await built_in_groups(db)


async def own_groups(db: Database, words: str = "", *, limit: int | None = None, offset: int = 0) -> list[Group]:
    """The admins' groups in which a term holds these words."""
    rows = await db.all(_PAGE, {"words": key_of(words), "limit": limit, "offset": offset})
    return [Group(row["terms"]) for row in rows]


async def built_in_groups(db: Database, words: str = "") -> list[Group]:
    """Without the terms that the admins have taken or removed."""
    keys = [key for group in _built_in() for key in group]
    taken = {row["key"] for row in await db.all("SELECT key FROM glossary WHERE key = ANY (%s::text[])", [keys])}
    left = [{key: term for key, term in group.items() if key not in taken} for group in _built_in()]
    wanted = key_of(words)
    found = [list(group.values()) for group in left if len(group) > 1 and any(wanted in key for key in group)]
    return [Group(group, built_in=True) for group in sorted(found, key=lambda group: group[0].casefold())]


async def group_of(db: Database, term: str) -> Group | None:
    key = key_of(term)
    if own := await db.one(_GROUPS.format(_WITH_KEYS), [[key]]):
        return Group(own["terms"]) if len(own["terms"]) > 1 else None
    return next((group for group in await built_in_groups(db, term) if key in map(key_of, group.terms)), None)


def checked_terms(given: Iterable[str]) -> list[str]:
    """The terms of one group, tidied and without repeats."""
    tidied = [" ".join(clean(term).split()) for term in given]
    for term in filter(None, tidied):
        if not words_of(term):
            raise VouchError(f"“{shorten(term, 40)}” has no letters or digits, so it cannot be a term.")
        if len(words_of(term)) > MAX_WORDS or len(term) > _MAX_CHARACTERS:
            raise VouchError(
                f"“{shorten(term, 40)}” is too long for a term, which has at most {MAX_WORDS} words and "
                f"{_MAX_CHARACTERS} characters. Give another name for the thing, and not its definition."
            )
    return list(_keyed(filter(None, tidied)).values())


async def add_group(db: Database, given: Sequence[str], *, extend: bool) -> tuple[Group, list[str]]:
    """The group, and the built-in names that its terms have lost. With `extend`, they lose none."""
    earlier = [group for term in given if (group := await group_of(db, term)) and group.built_in]
    built_in = list(dict.fromkeys(term for group in earlier for term in group.terms))
    [added] = await add_groups(db, [[*given, *built_in] if extend else given])
    return added, [term for term in built_in if key_of(term) not in map(key_of, added.terms)]


async def add_groups(db: Database, groups: Sequence[Sequence[str]]) -> list[Group]:
    """Each term leaves its built-in group. Groups of the admins' that share a term become one."""
    return await _change(db, [], groups)


async def replace_group(db: Database, old: Group, given: Sequence[str]) -> Group:
    """The terms that are left out are removed."""
    [saved] = await _change(db, old.terms, [given])
    return saved


async def remove_terms(db: Database, removed: Iterable[str]) -> None:
    await _change(db, removed, [])


async def _change(db: Database, removed: Iterable[str], groups: Sequence[Sequence[str]]) -> list[Group]:
    added = [_checked_group(group) for group in groups]
    async with db.transaction() as connection:
        await connection.execute("LOCK glossary IN SHARE ROW EXCLUSIVE MODE")
        # Each stays as a group of one, which keeps it out of its built-in group.
        await _save(connection, [_keyed([term]) for term in removed])
        by_key: dict[str, Terms] = {}
        joined = [own for own in await _own_groups(connection, set().union(*added)) if len(own) > 1]
        for group in joined + added:
            merged = {key: term for shared in group for key, term in by_key.get(shared, {}).items()} | group
            if len(merged) > _MAX_TERMS:
                raise VouchError(
                    f"The group of “{next(iter(group.values()))}” would have over {_MAX_TERMS} terms, so nothing was "
                    "added. Groups that share a term become one: look for a term that means several things."
                )
            by_key |= dict.fromkeys(merged, merged)
        saved = list({id(group): group for group in by_key.values()}.values())
        await _save(connection, saved)
    return [Group(list(group.values())) for group in saved]


def _checked_group(given: Iterable[str]) -> Terms:
    if len(group := _keyed(checked_terms(given))) < 2:
        raise VouchError("Give two different terms, such as “PTO” and “annual leave”.")
    return group


async def other_names(connection: Connection, spans: Sequence[Span]) -> dict[Span, list[str]]:
    asked = {span.key for span in spans}
    built_in = [group for group in _built_in() if not asked.isdisjoint(group)]
    own = await _own_groups(connection, asked.union(*built_in))
    taken = {key for group in own for key in group}
    groups = own + [{key: term for key, term in group.items() if key not in taken} for group in built_in]
    by_key = {key: group for group in groups for key in group if len(group) > 1}
    return {
        span: [term for key, term in by_key[span.key].items() if key != span.key]
        for span in spans
        if span.key in by_key and terms(span.text)  # "IT" is a term, and "it" is not.
    }


@cache
def _built_in() -> list[Terms]:
    lines = resources.files("rag_engine.retrieval.vocabulary").joinpath("glossary.txt").read_text("utf-8").splitlines()
    return [_keyed(line.split(" = ")) for line in lines if line and not line.startswith("#")]


def _keyed(group: Iterable[str]) -> Terms:
    return {key_of(term): term for term in group}


async def _own_groups(connection: Connection, keys: Iterable[str]) -> list[Terms]:
    return [_keyed(row["terms"]) for row in await fetch_all(connection, _GROUPS.format(_WITH_KEYS), [list(keys)])]


async def _save(connection: Connection, groups: Iterable[Terms]) -> None:
    rows = []
    for group in groups:
        group_id = uuid4()
        rows += [(key, term, group_id, position) for position, (key, term) in enumerate(group.items())]
    await connection.cursor().executemany(_SAVE, rows)
