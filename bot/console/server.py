"""Signs people in, and takes each request to its page."""

import logging
from dataclasses import replace
from pathlib import Path

import psycopg
from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from bot.chat.features.console import sessions
from bot.chat.features.console.operators import TERMINAL, Operator, operator_for
from bot.console import security
from bot.console.background import Background
from bot.console.names import Names
from bot.console.pages import ROUTES
from bot.console.routes import Page, Route
from bot.console.templates import render
from bot.console.visit import HOME, NotFound, Visit
from bot.services import Services
from rag_engine import outages
from rag_engine.audience import Identity
from rag_engine.errors import VouchError
from rag_engine.language import clean
from rag_engine.store import RetryLater

log = logging.getLogger(__name__)
PREFIX = "/console"
_FORM_BYTES = 1 << 20  # What a form may hold beside its files.
_ADMINS_ONLY = "Only an admin can do this."
_STALE_FORM = "That form came from another site or an earlier session, so nothing was changed."


class Console:
    def __init__(self, services: Services) -> None:
        self.services, self.names, self.background = services, Names(services), Background()
        self.public_url = services.settings.console.public_url
        self.routes = {self._handler(route): route for route in ROUTES}

    def register(self, server: web.Application) -> None:
        console = web.Application(middlewares=[self._explain_failures])
        console.on_response_prepare.append(security.add_headers)
        console.on_cleanup.append(self.background.stop)
        console.router.add_static("/static", Path(__file__).with_name("static"))
        console.router.add_get("/enter/{token}", self._offer_sign_in)
        console.router.add_post("/enter/{token}", self._sign_in)
        console.router.add_post("/leave", self._sign_out)
        console.router.add_get("", self._to_home)
        for handler, route in self.routes.items():
            console.router.add_route(route.method, route.path, handler)
        server.add_subapp(PREFIX, console)

    async def _to_home(self, _: web.Request) -> web.Response:
        return _see(HOME)

    async def _offer_sign_in(self, request: web.Request) -> web.Response:
        """It changes nothing, because link previews and mail scanners open links."""
        if await sessions.is_unused(self.services.db, request.match_info["token"]):
            return await render("enter.html", 200)
        return await self._spent_link(request)

    async def _sign_in(self, request: web.Request) -> web.Response:
        if not (token := await sessions.start_session(self.services.db, request.match_info["token"])):
            return await self._spent_link(request)
        response = _see(HOME)
        response.set_cookie(
            security.COOKIE,
            token,
            path=PREFIX,
            max_age=int(sessions.SESSION_LIFETIME.total_seconds()),
            httponly=True,
            samesite="Lax",
            secure=(self.public_url or "").startswith("https:"),
        )
        return response

    async def _spent_link(self, request: web.Request) -> web.Response:
        session = await sessions.find_session(self.services.db, request.cookies.get(security.COOKIE, ""))
        return await render("sign_in.html", 403, why="This link has been used or has expired", signed_in=bool(session))

    async def _sign_out(self, request: web.Request) -> web.Response:
        token = request.cookies.get(security.COOKIE, "")
        if not security.has_csrf_token(token, str((await request.post()).get("csrf"))):
            return await _problem(403, "Try again", _STALE_FORM)
        await sessions.end_session(self.services.db, token)
        response = _see(HOME)
        response.del_cookie(security.COOKIE, path=PREFIX)
        return response

    def _handler(self, route: Route) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            if not (visit := await self._visit(request)):
                return await render("sign_in.html", 401, why="Sign in to Vouch", signed_in=False)
            if route.admin and not visit.operator.admin:
                return await _problem(403, "Not allowed", _ADMINS_ONLY, visit)
            if isinstance(route, Page):
                if visit.notice:
                    await sessions.leave_notice(self.services.db, visit.token, None)
                return await _show(route, visit)
            return await self._act(route, visit, request)

        return handle

    async def _visit(self, request: web.Request) -> Visit | None:
        token = request.cookies.get(security.COOKIE, "")
        if not (session := await sessions.find_session(self.services.db, token)):
            return None
        operator: Operator | None = TERMINAL
        if session.person and session.conversation:
            operator = await operator_for(self.services, Identity.from_key(session.person), session.conversation)
        if not operator:
            await sessions.end_session(self.services.db, token)
            return None
        csrf_token, path = security.csrf_token(token), _path_of(request.match_info)
        return Visit(
            self.services,
            operator,
            self.names,
            self.background,
            token,
            csrf_token,
            request.rel_url,
            path,
            notice=session.notice,
        )

    async def _act(self, route: Route, visit: Visit, request: web.Request) -> web.Response:
        files = self.services.settings.files
        limit = files.max_file_bytes + _FORM_BYTES
        if (request.content_length or 0) > limit:
            advice = f"One upload may hold {files.max_file_mb:g} MB. Go back, and send fewer or smaller files."
            return await _problem(413, "That is too large", advice, visit)
        for name, value in (await request.clone(client_max_size=limit).post()).items():
            if isinstance(value, web.FileField):
                visit.uploads.add(name, value)
            elif isinstance(value, str):
                visit.form.add(name, clean(value))
        try:
            if not security.has_csrf_token(visit.token, visit.form.get("csrf", "")):
                return await _problem(403, "Go back and reload the page", _STALE_FORM, visit)
            return await route.handle(visit)
        except NotFound as error:
            return await _problem(404, "That is not here", str(error), visit)
        except VouchError as error:
            return await self._show_form_again(visit, request, str(error))
        finally:
            for upload in visit.uploads.values():
                upload.file.close()

    async def _show_form_again(self, visit: Visit, request: web.Request, error: str) -> web.Response:
        url = URL(visit.back)
        found = await request.app.router.resolve(request.clone(method="GET", rel_url=url))
        page = self.routes.get(found.handler)
        visit = replace(visit, url=url, path=_path_of(found), notice=None, error=error, refused=visit.url.path)
        if page and (visit.operator.admin or not page.admin):
            return await _show(page, visit)
        return await _problem(422, "That did not work", error, visit)

    @web.middleware
    async def _explain_failures(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.method == "POST" and security.is_from_another_site(request, self.public_url):
            return await _problem(403, "Not allowed", _STALE_FORM)
        try:
            return await handler(request)
        except web.HTTPMethodNotAllowed:  # The address of a refused form, opened again.
            return await _problem(405, "That is not a page", "Go back to the console to carry on.")
        except web.HTTPClientError as error:
            return await _problem(error.status, error.reason, "Check the address, or go back to the console.")
        except RetryLater:
            return await _problem(503, "Try again in a moment", "Slack or Teams cannot say who you are just now.")
        except psycopg.errors.DiskFull:
            return await _problem(503, "The database is full", outages.DATABASE_FULL)
        except psycopg.OperationalError:
            return await _problem(503, "Try again in a moment", "The database cannot be reached.")
        except Exception:
            log.exception("A page of the console failed")  # Without its path, which may hold a sign-in link.
            return await _problem(500, "Vouch failed on this page", "Try again. The server's log has the cause.")


async def _show(page: Route, visit: Visit) -> web.Response:
    try:
        return await page.handle(visit)
    except VouchError as error:
        if visit.error:  # The form's page has gone meanwhile, which the refusal explains.
            return await _problem(422, "That did not work", visit.error, visit)
        if isinstance(error, NotFound):
            return await _problem(404, "That is not here", str(error), visit)
        return await _problem(400, "That did not work", str(error), visit)


async def _problem(status: int, heading: str, message: str, visit: Visit | None = None) -> web.Response:
    return await render("problem.html", status, heading=heading, message=message, visit=visit)


def _path_of(match: web.UrlMappingMatchInfo) -> dict[str, str]:
    return {name: clean(value) for name, value in match.items()}


def _see(location: str) -> web.Response:
    return web.Response(status=303, headers={"Location": location})
