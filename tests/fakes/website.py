"""A website that a test edits, and that answers conditional requests."""

import hashlib

from aiohttp import web

from tests.fakes.loopback import LoopbackServer


def page(text, *links, head=""):
    anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
    return f"<html><head>{head}</head><body><p>{text}</p><nav>{anchors}</nav></body></html>"


class Website(LoopbackServer):
    """`pages` maps a path to its body, to a status, or to the arguments of a response."""

    def __init__(self, pages):
        self.pages, self.log = pages, []

    def routes(self):
        return [web.get("/{path:.*}", self._get)]

    def answered(self, status):
        return {path for path, given in self.log if given == status}

    async def _get(self, request):
        response = self._response(request, self.pages.get(request.path, 404))
        self.log.append((request.path, response.status))
        return response

    def _response(self, request, content):
        if isinstance(content, int | dict):
            return web.Response(**content if isinstance(content, dict) else {"status": content})
        body = content.encode() if isinstance(content, str) else content
        etag = f'"{hashlib.sha256(body).hexdigest()}"'
        if request.headers.get("If-None-Match") == etag:
            return web.Response(status=304)
        kind = "text/html" if body.startswith(b"<html") else "text/plain"
        return web.Response(body=body, content_type=kind, headers={"ETag": etag})
