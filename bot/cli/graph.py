"""`vouch graph` and `vouch extract`."""

import sys
from typing import Annotated, Any

import typer

from bot.chat import extracting
from bot.cli.output import progress_bars, say
from bot.cli.runner import WRONG_CALL, Json, configured, exits_with, print_json, run
from bot.services import Services
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge.graph.extraction import Estimate, estimate, next_batch
from rag_engine.knowledge.graph.profiles import Profile, profile_of
from rag_engine.knowledge.graph.validity import Fact
from rag_engine.knowledge.scope import Scope
from rag_engine.language.dates import day_of, today
from rag_engine.language.text import clean, shorten
from rag_engine.models.claude_failures import ModelError

commands = typer.Typer()
_SHOWN = 20
_FAILURES_IN_A_ROW = 3


@commands.command()
def graph(
    entity: Annotated[str, typer.Argument(help="A person, team, system, document or other name.")],
    everything: Annotated[bool, typer.Option("--all", help=f"Show more than the newest {_SHOWN}.")] = False,
    as_json: Json = False,
) -> None:
    """Show what the documents say about something, and since when."""
    name = clean(entity).strip()
    with exits_with(WRONG_CALL, as_json):
        if not name:
            raise VouchError("The name is empty. Name a person, team, system or document.")

    async def look_up(services: Services) -> Profile:
        if profile := await profile_of(services.db, Scope(Viewer.everything()), name):
            return profile
        raise VouchError(f"No document names {shorten(name, 80)!r}. `vouch search` finds other wordings.")

    profile = run(look_up, as_json)
    if as_json:
        return print_json(profile.public())
    say(profile.name, "bold cyan")
    for label, names in (("Also called", profile.aliases), ("Named with", profile.related)):
        if names:
            say(f"{label}: {', '.join(names)}")
    for heading, facts in (("Facts", profile.facts), ("Statements", profile.statements)):
        if facts:
            say(f"\n{heading}", "bold")
        for fact in facts if everything else facts[-_SHOWN:]:
            say(fact.text)
            say(f"  {_period(fact)} · {', '.join(source.title for source in fact.sources[:3])}", "dim")
        if len(facts) > _SHOWN and not everything:
            say(f"Not shown: {len(facts) - _SHOWN} more. Add --all to see them.")
    return None


def _period(fact: Fact) -> str:
    first, recorded = day_of(fact.valid_from), day_of(fact.recorded_at)
    period = f"{'from' if first > today() else 'since'} {first}"
    if fact.valid_until:
        period = ("" if fact.valid_until == fact.valid_from else f"from {first} ") + f"until {day_of(fact.valid_until)}"
    return period if recorded == first else f"{period}, recorded {recorded}"


@commands.command()
def extract(
    yes: Annotated[bool, typer.Option("--yes", help="Start without asking.")] = False,
    here: Annotated[bool, typer.Option("--here", help="Run in this process, and not in the workers.")] = False,
    stop: Annotated[bool, typer.Option("--stop", help="Stop the workers' run. What it has read is kept.")] = False,
    as_json: Json = False,
) -> None:
    """Have the small model add facts to the graph. Shows the estimated cost first."""
    settings = configured(as_json)
    with exits_with(WRONG_CALL, as_json):
        if stop and (yes or here):
            raise VouchError("--stop takes neither --yes nor --here.")
        if not (stop or settings.claude.api_key):
            raise VouchError("Extracting facts needs Claude. Set ANTHROPIC_API_KEY.")
    if stop:
        stopped = run(extracting.stop, as_json)
        return print_json({"stopped": stopped}) if as_json else say("Stopped." if stopped else "No run is under way.")

    async def look(services: Services) -> tuple[Estimate, bool]:
        return await estimate(services.db), await extracting.is_running(services)

    left, running = run(look, as_json)
    cost = (
        left.input_tokens * settings.prices.planner_input_price
        + left.output_tokens * settings.prices.planner_output_price
    ) / 1e6
    tokens = {"input_tokens": left.input_tokens, "output_tokens": left.output_tokens}
    figures: dict[str, Any] = {"passages": left.passages, **tokens, "estimated_cost": round(cost, 4)}
    typer.echo(
        f"Passages to read with {settings.claude.planner_model}: {left.passages:,}. That is about "
        f"{sum(tokens.values()):,} tokens, or {f'${cost:,.2f}' if cost >= 0.01 else 'under $0.01'}."
        if left.passages
        else "Every passage has been read.",
        err=as_json,
    )
    asks = sys.stdin.isatty() and not (as_json or running)
    if not left.passages:
        status, closing = "done", ""
    elif not (yes or (asks and typer.confirm("Start?"))):
        command = "vouch extract --yes" + " --here" * here
        status, closing = ("running", "The workers are on it.") if running else ("not_started", f"To start: {command}")
    elif here:
        figures["facts"] = run(lambda services: _read_all(services, left), as_json)
        status, closing = "done", f"Facts added: {figures['facts']:,}."
    else:
        run(lambda services: extracting.start(services, left.last), as_json)
        status, closing = "running", "Queued for `vouch serve` or `vouch worker`. `vouch extract` shows what is left."
    return print_json({"status": status, **figures}) if as_json else say(closing) if closing else None


async def _read_all(services: Services, left: Estimate) -> int:
    await extracting.stop(services)  # Or both would pay for the same passages.
    facts, skipped_to, failures, cause = 0, 0, 0, None
    with progress_bars() as progress:
        bar = progress.add_task("Passages", total=left.passages)
        while failures < _FAILURES_IN_A_ROW and (batch := await next_batch(services.db, skipped_to, left.last)):
            try:
                facts, failures = facts + await extracting.read(services, batch), 0
            except ModelError as error:
                skipped_to, failures, cause = batch.last, failures + 1, error
            progress.advance(bar, len(batch.rows))
    if cause:
        raise VouchError(f"Claude failed on some passages ({cause}). The rest are kept: run this again to go on.")
    return facts
