"""The Bot Connector's routes."""

import asyncio
import time
from dataclasses import dataclass

from aiohttp import web

from tests.fakes.loopback import LoopbackServer
from tests.fakes.teams import rules
from tests.fakes.teams.graph import Graph
from tests.fakes.teams.identity import APP, PASSWORD, TENANT, Identity
from tests.fakes.teams.rules import Refused, require
from tests.fakes.teams.tenant import Group, Message, Place, User

PAGE = 2  # Far below the real 50, so that every roster needs paging.
STREAM_GAP = 1


@dataclass
class Fault:
    route: str
    status: int
    times: float
    retry_after: int | None
    place: Place | None


class Connector(LoopbackServer):
    def __init__(self):
        self.identity, self.bot = Identity(), User("Vouch", "bot", account=f"28:{APP}")
        self.places, self.messages, self.files, self.groups = {}, [], {}, []
        self.refusals, self.calls, self.faults = [], [], []
        self.typing, self.blocked_by, self.installed_by = set(), set(), set()
        self.down, self.needs_bearer = False, True
        self.keys_gate = asyncio.Event()
        self.keys_gate.set()
        self._last_id, self._streamed_at = 0, {}

    @property
    def service_url(self):
        return f"{self.url}/emea/"

    def env(self):
        return {
            "MICROSOFT_APP_ID": APP,
            "MICROSOFT_APP_PASSWORD": PASSWORD,
            "MICROSOFT_APP_TENANT_ID": TENANT,
            "MICROSOFT_OPENID_METADATA_URL": f"{self.url}/openid",
            "MICROSOFT_LOGIN_URL": self.url,
            "MICROSOFT_GRAPH_URL": f"{self.url}/graph",
        }

    def fail(self, route, status, *, times=1, retry_after=None, place=None):
        """Fail the next calls of a route, by its name in `routes`. Typing and streams count apart from `send`."""
        self.faults.append(Fault(route, status, times, retry_after, place))

    def called(self, route):
        """When each call of the route came."""
        return [at for name, at in self.calls if name == route]

    def new_id(self):
        """A message's id is its time in milliseconds."""
        self._last_id = max(self._last_id + 1, int(1000 * time.time()))
        return str(self._last_id)

    def add(self, place):
        self.places[place.id] = place
        return place

    def add_group(self, name, *members):
        self.groups.append(group := Group(name, list(members)))
        return group

    def dm_channel(self, user):
        return self.places.get(f"a:{user.id}") or self.add(Place(user.name, "personal", [user], id=f"a:{user.id}"))

    def routes(self):
        conversation = "/emea/v3/conversations/{conversation}"
        reaction = f"{conversation}/activities/{{activity}}/reactions/{{reaction}}"
        elsewhere = [*self.identity.routes(), *Graph(self).routes()]
        table = [
            ("POST", "/emea/v3/conversations", "open", self._open),
            ("POST", f"{conversation}/activities", "send", self._send),
            ("PUT", f"{conversation}/activities/{{activity}}", "update", self._update),
            ("DELETE", f"{conversation}/activities/{{activity}}", "delete", self._delete),
            ("PUT", reaction, "react", self._react),
            ("DELETE", reaction, "unreact", self._react),
            ("GET", f"{conversation}/members/{{member}}", "member", self._member),
            ("GET", f"{conversation}/pagedmembers", "roster", self._roster),
            ("GET", "/emea/v3/teams/{conversation}/conversations", "channels", self._channels),
            ("GET", "/emea/v3/teams/{conversation}", "team", self._details),
            ("GET", "/emea/v3/attachments/{file}/views/original", "picture", lambda request, _: self._file(request)),
            ("GET", "/onedrive/{file}", "file", self._file),
            *((route.method, route.path, route.kwargs["name"], route.handler) for route in elsewhere),
        ]
        return [web.route(method, path, self._guarded(name, handler)) for method, path, name, handler in table]

    def _guarded(self, route, handler):
        async def handle(request):
            name, place = route, self.places.get(request.match_info.get("conversation", "").partition(";")[0])
            if route == "send" and (body := await request.json()).get("type") == "typing":
                name = "stream" if rules.entities(body, "streaminfo") else "typing"
            self.calls.append((name, time.monotonic()))
            if self.down:
                request.transport.abort()
                return web.Response()
            if name == "keys":
                await self.keys_gate.wait()
            for fault in self.faults:
                if fault.route == name and fault.times and fault.place in (None, place):
                    fault.times -= 1
                    headers = {"Retry-After": str(fault.retry_after)} if fault.retry_after else {}
                    return web.json_response({"error": {"code": "Injected"}}, status=fault.status, headers=headers)
            try:
                self._authorise(request)
                require(place or "conversation" not in request.match_info, "", 404, "ConversationNotFound")
                return await (handler(request, place) if "/v3/" in request.path else handler(request))
            except Refused as refusal:
                if not refusal.fair:
                    self.refusals.append(f"{name}: {refusal}")
                headers = {"Retry-After": "1"} if refusal.status == 429 else {}
                return web.json_response({"error": {"code": refusal.code}}, status=refusal.status, headers=headers)

        return handle

    def _authorise(self, request):
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if "/v3/" in request.path and self.needs_bearer:
            require(bearer in self.identity.bearers, "", 401, "Unauthorized", fair=bool(bearer))
        elif request.path.startswith("/graph/"):
            require(bearer in self.identity.graph_bearers, "", 401, "InvalidAuthenticationToken", fair=bool(bearer))
        else:
            require(not bearer, "a bearer was sent where none belongs")

    async def _open(self, request, _):
        body = await request.json()
        require(not body["isGroup"] and len(body["members"]) == 1, "not a personal chat")
        if self.needs_bearer:
            require(body["channelData"]["tenant"]["id"] == TENANT and body["bot"]["id"] == self.bot.account, "ids")
        name, places = body["members"][0]["id"], self.places.values()
        user = self._find(name, [*self.installed_by, *(user for place in places for user in place.members)])
        require(user.kind in ("user", "guest"), "", 403, "BotNotInConversationRoster", fair=True)
        in_a_team = any(place.team is place and user in place.members for place in places)
        reachable = user in self.installed_by or (in_a_team and name == user.account)
        require(reachable, "Bot is not installed in user's personal scope", 403, fair=True)
        return web.json_response({"id": self.dm_channel(user).id}, status=201)

    async def _send(self, request, place):
        activity = await self._activity(request)
        blocked = place.kind == "personal" and place.members[0] in self.blocked_by
        require(not blocked, "", 403, "ConversationBlockedByUser", fair=True)
        root = request.match_info["conversation"].partition(";messageid=")[2] or None
        info = next(iter(rules.entities(activity, "streaminfo")), None)
        if activity["type"] == "typing" and not info:
            if not place.team:  # A channel takes it, and shows nothing.
                self.typing.add(place)
            return web.json_response({}, status=202)
        self.typing.discard(place)
        if info and "streamId" in info:
            self._continue(self._message(place, info["streamId"]), activity, info)
            return web.json_response({}, status=202)
        message = Message(self.new_id(), place, root, self.bot, activity)
        if info:
            require(place.kind == "personal", "only in personal chats", 403, "ContentStreamNotAllowed")
            require(activity["type"] == "typing" and activity.get("text"), "a stream starts with text")
            message.stream, message.activity = "open", {}
            self._continue(message, activity, info)
        self.messages.append(message)
        return web.json_response({"id": message.id}, status=201)

    def _continue(self, message, activity, info):
        require(message.stream == "open", "it has ended", 403, "ContentStreamNotAllowed", fair=True)
        waited = time.monotonic() - self._streamed_at.get(message, 0) >= STREAM_GAP
        require(waited, "too fast", 429, "Throttled", fair=info["streamType"] == "final")
        if info["streamType"] == "final":
            require(activity["type"] == "message" and "streamSequence" not in info, "a stream ends with a message")
        else:
            require(info.get("streamSequence") == len(message.streamed) + 1, "out of sequence")
            extras = len(activity["entities"]) > 1 or "attachments" in activity
            require(not extras and "feedbackLoop" not in activity["channelData"], "only the last may carry extras")
        grows = activity["text"].startswith(message.activity.get("text", ""))
        require(grows, "text was taken back", 403, "ContentStreamNotAllowed", fair=info["streamType"] == "final")
        self._streamed_at[message] = time.monotonic()
        message.streamed.append(activity["text"])
        if info["streamType"] != "informative":
            message.activity = activity
        if info["streamType"] == "final":
            message.stream = "closed"

    async def _update(self, request, place):
        activity = await self._activity(request)
        message = self._message(place, request.match_info["activity"])
        require(message.stream != "open", "it is being streamed", 403, "ContentStreamNotAllowed", fair=True)
        message.activity = activity
        return web.json_response({"id": message.id})

    async def _delete(self, request, place):
        self._message(place, request.match_info["activity"]).deleted = True
        return web.Response()

    async def _react(self, request, place):
        found = [m for m in self.messages if (m.id, m.place) == (request.match_info["activity"], place)]
        require(found, "", 404, "ActivityNotFoundInConversation", fair=True)
        change = found[0].reactions.add if request.method == "PUT" else found[0].reactions.discard
        change(request.match_info["reaction"])
        return web.Response()

    async def _member(self, request, place):
        require(place.kind != "shared", "", 403, "Forbidden", fair=True)
        return web.json_response(self._find(request.match_info["member"], place.members).member())

    async def _roster(self, request, place):
        require(place.kind != "shared", "", 403, "Forbidden", fair=True)
        start = int(request.query.get("continuationToken", 0))
        more = {"continuationToken": str(start + PAGE)} if start + PAGE < len(place.members) else {}
        return web.json_response({"members": [user.member() for user in place.members[start : start + PAGE]]} | more)

    async def _channels(self, request, team):
        channels = [place for place in self.places.values() if place.team is team]
        listed = [{"id": c.id, "name": c.name} | ({"type": c.kind} if c.typed else {}) for c in channels]
        return web.json_response({"conversations": listed})

    async def _details(self, request, team):
        return web.json_response({"id": team.id, "name": "Acme", "aadGroupId": team.group})

    async def _file(self, request):
        require(request.match_info["file"] in self.files, "", 401, "Expired", fair=True)
        return web.Response(body=self.files[request.match_info["file"]])

    async def _activity(self, request):
        rules.check(activity := await request.json())
        sender = activity.get("from", {}).get("id")
        require(sender == self.bot.account if self.needs_bearer else sender, "the activity is not from the bot")
        return activity

    def _find(self, name, users):
        user = next((user for user in users if name in (user.account, user.id)), None)
        require(user, "", 404, "MemberNotFoundInConversation", fair=True)
        return user

    def _message(self, place, name):
        found = [m for m in self.messages if (m.id, m.place, m.user) == (name, place, self.bot)]
        require(found and not found[0].deleted, name, 404, "ActivityNotFoundInConversation", fair=bool(found))
        return found[0]
