"""`vouch conflicts`."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from bot.chat.features.conflicts import OUTCOMES, WHOLE_PASSAGE, refresh
from bot.cli.output import say
from bot.cli.runner import Json, print_json, run
from bot.services import Services
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge.conflicts import SHORT_ID, Conflict, Keep, Side, choose, load_conflicts, undo_choice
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
    """List the conflicts that wait for a choice, with both passages."""
    found = run(lambda services: load_conflicts(services.db, Viewer.everything()), as_json)
    found = [conflict for conflict in found if _is_listed(conflict, decided)]
    if as_json:
        print_json([_conflict_json(conflict) for conflict in found])
        return
    for conflict in found:
        outcome = OUTCOMES[conflict.kept] if conflict.kept else "Which holds?"
        say(f"{str(conflict.id)[:SHORT_ID]}  {outcome}", "bold")
        for name, side in (("new", conflict.new), ("old", conflict.old)):
            say(f"  {name}: {side.statement}", "yellow")
            say(f"       {side.passage.label} ({side.passage.source})", "cyan")
            if side.passage.text != side.statement:
                say("       " + side.passage.text.replace("\n", "\n       "), "dim")
        say()
    if found:
        say(WHOLE_PASSAGE)
    else:
        say("No conflict waits for a choice.")


@conflicts.command()
def resolve(
    conflict: ConflictId, keep: Annotated[Choice, typer.Option(help="The passage that holds.")], as_json: Json = False
) -> None:
    """Say which passage holds. The other leaves search, with any other facts in it."""
    _decide(conflict, keep.value, as_json)


@conflicts.command()
def undo(conflict: ConflictId, as_json: Json = False) -> None:
    """Take a choice back. A superseded passage returns to search."""
    _decide(conflict, None, as_json)


def _decide(name: str, keep: Keep | None, as_json: bool) -> None:
    async def decide(services: Services) -> Conflict:
        viewer = Viewer.everything()
        prefix = clean(name).lower()
        found = []
        if len(prefix) >= SHORT_ID:
            found = await load_conflicts(services.db, viewer, prefix)
        if len(found) != 1:
            raise VouchError(f"{clean(name)!r} names no one conflict. `vouch conflicts list --all` shows their ids.")
        async with services.db.transaction() as connection:
            if keep:
                await choose(connection, viewer, found[0].id, keep, None)
            else:
                await undo_choice(connection, viewer, found[0].id)
            await refresh(connection, services.jobs, found[0].id)
        return found[0]

    conflict = run(decide, as_json)
    if as_json:
        print_json({"id": str(conflict.id), "kept": keep})
    elif keep:
        say(OUTCOMES[keep])
    else:
        say("The choice is undone.")


def _is_listed(conflict: Conflict, also_decided: bool) -> bool:
    if conflict.kept:
        return also_decided
    return conflict.standing


def _conflict_json(conflict: Conflict) -> dict[str, Any]:
    sides = {"new": _side_json(conflict.new), "old": _side_json(conflict.old)}
    return {"id": str(conflict.id), "kept": conflict.kept} | sides


def _side_json(side: Side) -> dict[str, Any]:
    fields = side.passage.model_dump(mode="json", include={"source", "title", "headings", "text"})
    return fields | {"statement": side.statement}
