"""`vouch conflicts`."""

from collections.abc import Collection
from enum import StrEnum
from typing import Annotated, Any

import typer

from bot.chat.features.conflicts import settle
from bot.checks import catch_up
from bot.choices import OUTCOMES, THE_REST_STAYS, effects_of, located
from bot.cli.output import say
from bot.cli.runner import Json, print_json, run
from bot.services import Services
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge.conflicts import SHORT_ID, Conflict, Keep, Place, load_conflicts
from rag_engine.language import clean

commands = typer.Typer()
conflicts = typer.Typer(help="Choose between documents that disagree.", no_args_is_help=True)
commands.add_typer(conflicts, name="conflicts")
ConflictId = Annotated[str, typer.Argument(metavar="ID", help="A conflict's id, or its first eight characters.")]


class Choice(StrEnum):
    NEW = "new"
    OLD = "old"
    BOTH = "both"


@conflicts.command("list")
def list_(
    decided: Annotated[bool, typer.Option("--all", help="Also those that have been decided.")] = False,
    as_json: Json = False,
) -> None:
    """List the conflicts that wait for a choice, and what each choice would supersede."""

    async def load(services: Services) -> list[Conflict]:
        await catch_up(services)
        return await load_conflicts(services.db, Viewer.everything())

    found = run(load, as_json)
    found = [conflict for conflict in found if conflict.is_open or (decided and conflict.kept)]
    if as_json:
        print_json([_conflict_json(conflict) for conflict in found])
        return
    for conflict in found:
        outcome = OUTCOMES[conflict.kept] if conflict.kept else "Which holds?"
        say(f"{str(conflict.id)[:SHORT_ID]}  {outcome}", "bold")
        for side in (conflict.new, conflict.old):
            say(f"  {side.name}: {side.statement}", "yellow")
            say(f"       {located(side)}, {side.passage.source}", "cyan")
        _say_effects(conflict)
        say()
    if not found:
        say("No conflict waits for a choice.")
    elif any(conflict.is_open for conflict in found):
        say(f"{THE_REST_STAYS} To let a numbered repeat stay, add --spare NUMBER.")


@conflicts.command()
def resolve(
    conflict: ConflictId,
    keep: Annotated[Choice, typer.Option(help="The statement that holds.")],
    as_json: Json = False,
    spare: Annotated[list[int] | None, typer.Option(help="The number of a listed repeat that is to stay.")] = None,
) -> None:
    """Say which statement holds. The other is superseded wherever it stands."""
    _decide(conflict, keep.value, as_json, spare or ())


@conflicts.command()
def undo(conflict: ConflictId, as_json: Json = False) -> None:
    """Take a choice back. What it superseded returns to search."""
    _decide(conflict, None, as_json)


def _decide(name: str, keep: Keep | None, as_json: bool, spare: Collection[int] = ()) -> None:
    async def decide(services: Services) -> Conflict:
        conflict = await _named(services, name)
        await settle(services, Viewer.everything(), conflict, keep, spare=spare)
        return await _named(services, str(conflict.id))

    conflict = run(decide, as_json)
    if as_json:
        print_json({"id": str(conflict.id), "kept": keep})
    elif keep:
        say(OUTCOMES[keep])
        _say_effects(conflict)
    else:
        say("The choice is undone.")


async def _named(services: Services, name: str) -> Conflict:
    prefix = clean(name).lower()
    found = []
    if len(prefix) >= SHORT_ID:
        found = await load_conflicts(services.db, Viewer.everything(), prefix)
    if len(found) != 1:
        raise VouchError(f"{clean(name)!r} names no one conflict. `vouch conflicts list --all` shows their ids.")
    return found[0]


def _say_effects(conflict: Conflict) -> None:
    for effect in effects_of(conflict, numbered=True):
        say(f"  {effect.heading}")
        for line in effect.lines:
            say(f"    {line}", "dim")


def _conflict_json(conflict: Conflict) -> dict[str, Any]:
    sides = {
        side.name: _place_json(side) | {"repeats": [_place_json(one) | {"number": one.number} for one in side.repeats]}
        for side in (conflict.new, conflict.old)
    }
    return {"id": str(conflict.id), "kept": conflict.kept} | sides


def _place_json(place: Place) -> dict[str, Any]:
    fields = place.passage.model_dump(mode="json", include={"source", "title", "headings", "text", "dated"})
    return fields | {"statement": place.statement, "disputed": place.disputed, "superseded": place.lost}
