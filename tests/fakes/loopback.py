"""An aiohttp application on a free loopback port, for the length of an `async with`."""

from aiohttp import web


class LoopbackServer:
    url = ""

    def routes(self):
        raise NotImplementedError

    async def __aenter__(self):
        app = web.Application(client_max_size=32 * 1024 * 1024)
        app.add_routes(self.routes())
        # A reply that a test is holding back must not delay the test's end.
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
