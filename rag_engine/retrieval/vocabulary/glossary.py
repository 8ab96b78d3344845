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
    own = [_keyed(row["terms"]) for row in await db.all(_GROUPS.format(""))]
    taken = {key for group in own for key in group}
    groups = [Group(list(group.values())) for group in own]
    groups += [Group([group[key] for key in group if key not in taken], built_in=True) for group in _built_in()]
    return sorted((g for g in groups if len(g.terms) > 1), key=lambda g: (g.built_in, g.terms[0].casefold()))


async def group_of(db: Database, term: str) -> Group | None:
    return next((group for group in await list_groups(db) if key_of(term) in map(key_of, group.terms)), None)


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


async def add_groups(db: Database, groups: Sequence[Sequence[str]]) -> list[Group]:
    """Each term leaves its built-in group. Groups of the admins' that share a term become one."""
    added = [_keyed(checked_terms(group)) for group in groups]
    if any(len(group) < 2 for group in added):
        raise VouchError('A group needs two different terms, as in: vouch glossary add PTO "annual leave"')
    async with db.transaction() as connection:
        await connection.execute("LOCK glossary IN SHARE ROW EXCLUSIVE MODE")
        by_key: dict[str, Terms] = {}
        for group in await _own_groups(connection, set().union(*added)) + added:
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


async def remove_terms(db: Database, removed: Iterable[str]) -> None:
    """Each stays as a group of one, which keeps it out of its built-in group."""
    async with db.transaction() as connection:
        await _save(connection, [_keyed([term]) for term in removed])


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
