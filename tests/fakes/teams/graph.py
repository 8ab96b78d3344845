"""The two routes of Microsoft Graph that Vouch reads. Each needs a permission that the team's owner has granted."""

from aiohttp import web

from tests.fakes.teams.rules import require

PAGE = 2


class Graph:
    def __init__(self, teams):
        self.teams = teams

    def routes(self):
        team = "/graph/v1.0/teams/{group}"
        return [
            web.get(team, self._team, name="visibility"),
            web.get(f"{team}/channels/{{channel}}/allMembers", self._all_members, name="all_members"),
        ]

    async def _team(self, request):
        team = self._granted(request, "TeamSettings.Read.Group")
        return web.json_response({"id": team.group, "visibility": team.visibility})

    async def _all_members(self, request):
        team = self._granted(request, "ChannelMember.Read.Group")
        channel = self.teams.places.get(request.match_info["channel"])
        require(channel and channel.team is team, "", 404, "NotFound")
        # Someone who is also in a team that the channel is shared with is listed twice.
        members = [
            {"userId": user.id, "tenantId": user.member()["tenantId"], "roles": ["guest"] * (user.kind == "guest")}
            for user in (*channel.members, channel.members[0])
        ]
        end = int(request.query.get("$skiptoken", 0)) + PAGE
        more = {"@odata.nextLink": str(request.url.with_query({"$skiptoken": end}))} if end < len(members) else {}
        return web.json_response({"value": members[end - PAGE : end]} | more)

    def _granted(self, request, permission):
        groups = {place.group: place for place in self.teams.places.values() if place.team is place}
        require(request.match_info["group"] in groups, "not a team's Entra group", 404, "NotFound")
        require(permission in self.teams.consent, "", 403, "Forbidden", fair=True)
        return groups[request.match_info["group"]]
