"""What `vouch docs access` prints."""

from bot.access import Access, describe_grant, is_address
from bot.cli.output import say
from rag_engine.audience import COMPANY
from rag_engine.knowledge import ExplainedGrant

_MEMBERS_SHOWN = 5


def show_access(access: Access) -> None:
    say(f"{access.title} ({access.source})", "bold")
    if verdict := access.verdict:
        answer = {True: "may read it", False: "may not read it", None: "may or may not read it"}[verdict.may_read]
        address = f" ({verdict.email})" if verdict.email and not is_address(verdict.person) else ""
        say(f"{verdict.person}{address} {answer}.", "green" if verdict.may_read else "yellow")
        for reason in verdict.reasons:
            say(f"    {reason}")
        return
    if access.permissions and access.audience == COMPANY:
        say("Its source's permissions decide who may read it.")
    else:
        say(f"Audience: {access.audience}. {access.audience_reason}")
    if access.missing_since:
        say(f"It is hidden, because it vanished on {access.missing_since.astimezone():%Y-%m-%d}.", "yellow")
    if not (permissions := access.permissions):
        return
    if permissions.problem:
        say(f"Nobody gets answers from it. {permissions.problem}", "yellow")
    for condition in permissions.conditions:
        if not condition.grants:
            say(f"On {condition.place}, nobody is let in.")
            continue
        say(f"On {condition.place}, a reader must be one of these:")
        for grant in condition.grants:
            say(f"    {describe_grant(grant)}{_details(grant)}")
    if permissions.company_wide:
        say("That is the whole company, so channels may use it.")
    else:
        say("That is not the whole company, so it is used only in private.")


def _details(grant: ExplainedGrant) -> str:
    details = f", until {grant.expires.astimezone():%Y-%m-%d %H:%M}" if grant.expires else ""
    if grant.kind == "group":
        details += f": {', '.join(grant.members[:_MEMBERS_SHOWN]) or 'nobody whom Vouch can match'}"
        if (more := len(grant.members) - _MEMBERS_SHOWN) > 0:
            details += f" and {more} more"
    return details
