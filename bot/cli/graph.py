"""`vouch graph` and `vouch extract`."""

import sys
from typing import Annotated, Any

import typer

from bot.chat.features import extraction
from bot.cli.output import progress_bars, say
from bot.cli.runner import WRONG_CALL, Json, configured, exits_with, print_json, run
from bot.services import Services
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge import Scope
from rag_engine.knowledge.graph import Estimate, Fact, Profile, estimate, next_batch, profile_of
from rag_engine.language import clean, day_of, shorten, today
from rag_engine.models import ModelError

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
        print_json(profile.public())
    else:
        _show_profile(profile, everything=everything)


def _show_profile(profile: Profile, *, everything: bool) -> None:
    say(profile.name, "bold cyan")
    for label, names in (("Also called", profile.aliases), ("Named with", profile.related)):
        if names:
            say(f"{label}: {', '.join(names)}")
    for heading, facts in (("Facts", profile.facts), ("Statements", profile.statements)):
        if facts:
            say(f"\n{heading}", "bold")
        shown = facts if everything else facts[-_SHOWN:]
        for fact in shown:
            say(fact.text)
            say(f"  {_period(fact)} · {', '.join(source.title for source in fact.sources[:3])}", "dim")
        if len(facts) > len(shown):
            say(f"Not shown: {len(facts) - _SHOWN} more. Add --all to see them.")


def _period(fact: Fact) -> str:
    first = day_of(fact.valid_from)
    if fact.valid_until and fact.valid_until == fact.valid_from:
        period = f"until {day_of(fact.valid_until)}"
    elif fact.valid_until:
        period = f"from {first} until {day_of(fact.valid_until)}"
    elif first > today():
        period = f"from {first}"
    else:
        period = f"since {first}"
    recorded = day_of(fact.recorded_at)
    if recorded != first:
        period += f", recorded {recorded}"
    return period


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
        if not (stop or settings.claude.is_configured):
            raise VouchError("Extracting facts needs Claude. Set ANTHROPIC_API_KEY or VOUCH_CLAUDE_PROVIDER.")
    if stop:
        _stop_extraction(as_json)
        return

    async def look(services: Services) -> tuple[Estimate, bool]:
        return await estimate(services.db), await extraction.is_running(services.db)

    left, running = run(look, as_json)
    prices = settings.prices
    cost = (left.input_tokens * prices.planner_input_price + left.output_tokens * prices.planner_output_price) / 1e6
    figures: dict[str, Any] = {
        "passages": left.passages,
        "input_tokens": left.input_tokens,
        "output_tokens": left.output_tokens,
        "estimated_cost": round(cost, 4),
    }
    typer.echo(_describe_estimate(left, cost, settings.claude.planner_model), err=as_json)
    may_ask = sys.stdin.isatty() and not (as_json or running)
    closing = ""
    if not left.passages:
        status = "done"
    elif yes or (may_ask and typer.confirm("Start?")):
        if here:
            figures["facts"] = run(lambda services: _read_all(services, left), as_json)
            status = "done"
            closing = f"Facts added: {figures['facts']:,}."
        else:
            run(lambda services: extraction.start(services, left.last), as_json)
            status = "running"
            closing = "Queued for `vouch serve` or `vouch worker`. `vouch extract` shows what is left."
    elif running:
        status = "running"
        closing = "The workers are on it."
    else:
        status = "not_started"
        closing = "To start: vouch extract --yes"
        if here:
            closing += " --here"
    if as_json:
        print_json({"status": status, **figures})
    elif closing:
        say(closing)


def _stop_extraction(as_json: bool) -> None:
    stopped = run(lambda services: extraction.stop(services.db), as_json)
    if as_json:
        print_json({"stopped": stopped})
    elif stopped:
        say("Stopped.")
    else:
        say("No run is under way.")


def _describe_estimate(left: Estimate, cost: float, model: str) -> str:
    if not left.passages:
        return "Every passage has been read."
    price = f"${cost:,.2f}" if cost >= 0.01 else "under $0.01"
    tokens = left.input_tokens + left.output_tokens
    return f"Passages to read with {model}: {left.passages:,}. That is about {tokens:,} tokens, or {price}."


async def _read_all(services: Services, left: Estimate) -> int:
    await extraction.stop(services.db)  # Or both would pay for the same passages.
    facts = skipped_to = failures = 0
    cause = None
    with progress_bars() as progress:
        bar = progress.add_task("Passages", total=left.passages)
        while failures < _FAILURES_IN_A_ROW:
            batch = await next_batch(services.db, skipped_to, left.last)
            if not batch:
                break
            try:
                facts += await extraction.read(services, batch)
                failures = 0
            except ModelError as error:
                skipped_to = batch.last
                failures += 1
                cause = error
            progress.advance(bar, len(batch.rows))
    if cause:
        raise VouchError(f"Claude failed on some passages ({cause}). The rest are kept: run this again to go on.")
    return facts
