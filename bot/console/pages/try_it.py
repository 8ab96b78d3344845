"""Try it: ask as an employee would, see why the answer is what it is, and mend it."""

import hmac
from contextlib import suppress
from typing import Any

from aiohttp import web
from yarl import URL

from bot.chat.features.ask import explain
from bot.chat.features.ask.reply import doubt_about
from bot.chat.features.ask.steps import steps_taken
from bot.chat.features.ask.trial import try_question
from bot.chat.features.reviews.phrases import ONLY_REVIEWERS_WRITE
from bot.chat.features.reviews.reviewers import policy_for
from bot.chat.features.reviews.writing import Entry, Writer, editable_text, may_write, reviewed_place
from bot.chat.features.topics.owners import named_owners
from bot.chat.features.topics.sensitive import DEFAULT_REPLY
from bot.console.channels import channels_of, chosen_channel
from bot.console.paging import Paging
from bot.console.routes import Action, Page
from bot.console.visit import Visit
from rag_engine.answer import Answer
from rag_engine.audience import COMPANY, Identity, Viewer, audience_of
from rag_engine.engine import checked_question
from rag_engine.errors import VouchError
from rag_engine.knowledge import Verified, documents_of, find_verified, hidden_and_preferred, passages_passed_over
from rag_engine.language import without_marks
from rag_engine.store import RetryLater

_LONGEST_ADDRESS = 6000  # Servers and proxies refuse a request line of over 8 KB.
_ADJUSTED = 8
_WRITTEN_MEANWHILE = "Someone has just saved an answer to this question. Read it, and save again to replace it."


async def index(visit: Visit) -> web.Response:
    services, paging = visit.services, Paging(visit.paging.number, _ADJUSTED)
    question, key = visit.query.get("q", "").strip(), visit.query.get("in", "")
    channels: dict[Identity, str] = {}
    with suppress(RetryLater):  # While the platform is down, one can still ask as the company.
        channels = await channels_of(visit)
    result = None
    if question and _may_ask(visit, question, key):
        result = await _result(visit, checked_question(question), await _channel(visit, key))
    adjusted = await hidden_and_preferred(services.db, visit.viewer, limit=paging.limit, offset=paging.offset)
    return await visit.render(
        "try_it/index.html",
        question=question,
        places=[("", "Anyone in the company"), *((one.key, f"Someone in {name}") for one, name in channels.items())],
        result=result,
        adjusted=paging.of(adjusted),
    )


async def ask(visit: Visit) -> web.Response:
    question, key = checked_question(visit.form.get("q", "")), visit.form.get("in", "")
    await _channel(visit, key)
    url = str(URL("/console/try").with_query({"q": question, "in": key, "ticket": _ticket(visit, question, key)}))
    if len(url) > _LONGEST_ADDRESS:
        raise VouchError("That question is too long to try here. Shorten it to a few sentences.")
    return await visit.redirect(to=url)


async def write_verified(visit: Visit) -> web.Response:
    services, form, person = visit.services, visit.form, visit.operator.person
    audience = form.get("audience", "")
    audiences = _audiences(visit, await _channel(visit, form.get("in", "")))
    if audience not in audiences:
        raise VouchError(ONLY_REVIEWERS_WRITE)
    entry = Entry(form.get("question", ""), form.get("text", ""), audience=audience, place=audiences[audience])
    writer = await Writer.start(services, visit.viewer, person)
    existing = await writer.existing(entry)
    if existing and existing.revision not in form.getall("seen", []):
        raise VouchError(_WRITTEN_MEANWHILE)
    change = await writer.prepare(entry)
    async with services.db.transaction() as connection:
        saved = await change.apply(connection, person)
    action = "Edited a verified answer" if existing else "Wrote a verified answer"
    return await visit.done(action, message="Saved and verified.", link=f"/console/verified/{saved.id}")


def _may_ask(visit: Visit, question: str, channel: str) -> bool:
    """Any site can link here, so with Claude it takes a ticket from this session's own form to spend tokens."""
    if not visit.services.settings.claude.is_configured:
        return True
    return hmac.compare_digest(visit.query.get("ticket", "").encode(), _ticket(visit, question, channel).encode())


def _ticket(visit: Visit, question: str, channel: str) -> str:
    return hmac.new(visit.token.encode(), f"try\n{channel}\n{question}".encode(), "sha256").hexdigest()[:32]


async def _channel(visit: Visit, key: str) -> Identity | None:
    return chosen_channel(key, await channels_of(visit)) if key else None


def _audiences(visit: Visit, channel: Identity | None) -> dict[str, Identity | None]:
    """For whom they may write an answer, the narrowest first, each with the place whose reviewers look after it."""
    services, person = visit.services, visit.operator.person
    audiences: dict[str, Identity | None] = {}
    if channel and (not person or policy_for(services.settings, channel).is_reviewer(person)):
        # A viewer has only the channels with documents, and nobody should write what they then cannot find.
        if visit.viewer == Viewer.everything():
            audiences[audience_of("channel", channel)] = channel
        elif readable := visit.viewer.audiences & Viewer().including("channel", channel).audiences:
            audiences[max(readable)] = channel
    if may_write(services, person):
        audiences[COMPANY] = reviewed_place(services, person)
    return audiences


async def _result(visit: Visit, question: str, channel: Identity | None) -> dict[str, Any]:
    services = visit.services
    trial = await try_question(services, question, channel)
    owners = list(named_owners(services, trial.topic).values()) if trial.topic else []
    result = {"trial": trial, "channel": channel, "owners": owners, "fixed_reply": DEFAULT_REPLY}
    if not (answer := trial.answer):
        return result
    passed = await passages_passed_over(services.db, answer, visit.viewer)
    versions = [cited.version_id for cited in answer.citations if cited.version_id]
    versions += [passage.version_id for passage in passed]
    audiences = [one for one in _audiences(visit, channel) if one != COMPANY or not trial.with_outsiders]
    existing = await _written_already(visit, question, audiences)
    given = answer.verification.id if answer.verification else answer.similar_id
    return result | {
        "banner": doubt_about(answer) if answer.is_draft else None,
        "steps": steps_taken(answer),
        "reasons": explain.reasons(answer),
        "passed": passed,
        "documents": await documents_of(services.db, visit.viewer, versions),
        "given": await find_verified(services.db, visit.viewer, str(given)) if given else None,
        "audiences": audiences,
        "existing": existing,
        "draft": editable_text(existing[0]) if existing else _as_draft(answer),
    }


async def _written_already(visit: Visit, question: str, audiences: list[str]) -> list[Verified]:
    """What saving an answer would replace, which may be suspended and so not be given."""
    writer = await Writer.start(visit.services, visit.viewer, visit.operator.person)
    return [found for one in audiences if (found := await writer.existing(Entry(question, "", audience=one)))]


def _as_draft(answer: Answer) -> str:
    """Quotes come with Vouch's own words about them, which make a poor start for a person's answer."""
    return without_marks(answer.body, len(answer.citations)) if answer.is_backed and answer.markdown else ""


ROUTES = [Page("/try", index), Action("/try/ask", ask), Action("/try/verified", write_verified)]
