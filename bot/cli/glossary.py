"""`vouch glossary`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.output import say
from bot.cli.runner import FAILED, Json, exits_with, print_json, run
from bot.glossary_file import read_groups
from bot.services import Services
from rag_engine.errors import VouchError
from rag_engine.language import clean
from rag_engine.retrieval import Group, add_group, add_groups, group_of, list_groups, remove_terms, same_term

commands = typer.Typer()
glossary = typer.Typer(help="List and change the terms that mean the same, such as PTO and annual leave.")
commands.add_typer(glossary, name="glossary")


@glossary.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, as_json: Json = False) -> None:
    if not context.invoked_subcommand:
        list_(as_json)
    elif as_json:
        raise typer.BadParameter(f"Put --json after `{context.invoked_subcommand}`.")


@glossary.command("list")
def list_(as_json: Json = False) -> None:
    """List the groups of terms, your own first."""
    groups = run(lambda services: list_groups(services.db), as_json)
    if as_json:
        print_json([asdict(group) for group in groups])
        return
    for group in groups:
        say(_line(group) + ("  (built in)" if group.built_in else ""))


@glossary.command()
def add(
    terms: Annotated[list[str], typer.Argument(help='Terms that mean the same: PTO "annual leave"')],
    extend: Annotated[bool, typer.Option("--extend", help="Keep the terms' built-in names too.")] = False,
    as_json: Json = False,
) -> None:
    """Say that some terms mean the same. This replaces what the built-in glossary says of them."""
    if any("=" in term for term in terms):
        terms = " ".join(terms).split("=")
    added, overridden = run(lambda services: add_group(services.db, terms, extend=extend), as_json)
    if as_json:
        print_json(asdict(added) | {"overridden": overridden})
        return
    say(_line(added))
    if overridden:
        say(f"These built-in terms are not in the group: {', '.join(overridden)}.", "yellow")


@glossary.command()
def remove(
    term: Annotated[str, typer.Argument(help="A term of yours, or a built-in one.")],
    whole_group: Annotated[bool, typer.Option("--group", help="Remove all the terms of its group.")] = False,
    as_json: Json = False,
) -> None:
    """Take a term out of the glossary."""

    async def work(services: Services) -> list[str]:
        group = await group_of(services.db, term)
        if not group:
            raise VouchError(f"“{clean(term)}” is not in the glossary. `vouch glossary` lists what is.")
        removed = [own for own in group.terms if whole_group or same_term(own, term)]
        await remove_terms(services.db, removed)
        return removed

    removed = run(work, as_json)
    if as_json:
        print_json({"removed": removed})
    else:
        say(f"Removed: {', '.join(removed)}")


@glossary.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A CSV file with one group of terms in each row.")], as_json: Json = False
) -> None:
    """Add the groups in a CSV file."""
    with exits_with(FAILED, as_json):
        rows, warnings = read_groups(file)
    groups = run(lambda services: add_groups(services.db, rows), as_json)
    if as_json:
        print_json({"groups": [asdict(group) for group in groups], "warnings": warnings})
        return
    for group in groups:
        say(_line(group))
    for warning in warnings:
        say(warning, "yellow")


def _line(group: Group) -> str:
    return " = ".join(group.terms)
