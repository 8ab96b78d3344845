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
from bot.chat.features.topics.sensitive import DEFAULT_REPLY
from bot.console.channels import channels_of, chosen_channel
from bot.console.paging import Paging
from bot.console.routes import Action, Page
from bot.console.visit import Visit
from rag_engine.audience import Identity
from rag_engine.engine import checked_question
from rag_engine.errors import VouchError
from rag_engine.knowledge import documents_of, hidden_and_preferred, passages_passed_over
from rag_engine.language import without_marks
from rag_engine.store import RetryLater

_LONGEST_ADDRESS = 6000  # Servers and proxies refuse a request line of over 8 KB.
_ADJUSTED = 8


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
    raise NotImplementedError


def _may_ask(visit: Visit, question: str, channel: str) -> bool:
    """Any site can link here, so with a key it takes a ticket from this session's own form to spend tokens."""
    if not visit.services.settings.claude.api_key:
        return True
    return hmac.compare_digest(visit.query.get("ticket", "").encode(), _ticket(visit, question, channel).encode())


def _ticket(visit: Visit, question: str, channel: str) -> str:
    return hmac.new(visit.token.encode(), f"try\n{channel}\n{question}".encode(), "sha256").hexdigest()[:32]


async def _channel(visit: Visit, key: str) -> Identity | None:
    return chosen_channel(key, await channels_of(visit)) if key else None


async def _result(visit: Visit, question: str, channel: Identity | None) -> dict[str, Any]:
    trial = await try_question(visit.services, question, channel)
    result = {"trial": trial, "channel": channel, "fixed_reply": DEFAULT_REPLY}
    if not (answer := trial.answer):
        return result
    passed = await passages_passed_over(visit.services.db, answer, visit.viewer)
    versions = [cited.version_id for cited in answer.citations if cited.version_id]
    versions += [passage.version_id for passage in passed]
    return result | {
        "banner": doubt_about(answer) if answer.is_draft else None,
        "steps": steps_taken(answer),
        "reasons": explain.reasons(answer),
        "passed": passed,
        "documents": await documents_of(visit.services.db, visit.viewer, versions),
        "draft": without_marks(answer.body, len(answer.citations)) if answer.is_backed else "",
    }


ROUTES = [Page("/try", index), Action("/try/ask", ask), Action("/try/verified", write_verified)]
