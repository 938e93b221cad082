"""Calling the app on the test's own thread. The sweeps make many thousands of calls, and thread hops are slow."""

import asyncio

import httpx

from tests.support.api import Api
from tests.support.rig import Rig


class InlineRig(Rig):
    def __init__(self, backend, raw=None):
        super().__init__(backend, raw)
        transport = _InlineTransport(self.api.http.app)
        self.api = Api(httpx.Client(base_url="http://testserver", transport=transport, trust_env=False))


class _InlineLoop(asyncio.SelectorEventLoop):
    def run_in_executor(self, executor, function, *arguments):
        done = self.create_future()
        done.set_result(function(*arguments))
        return done


class _InlineTransport(httpx.BaseTransport):
    def __init__(self, app):
        self._app = app
        self._loop = _InlineLoop()

    def close(self):
        self._loop.close()

    def handle_request(self, request):
        scope = {
            "type": "http",
            "method": request.method,
            "path": request.url.path,
            "query_string": request.url.query,
            "headers": [(name.lower(), value) for name, value in request.headers.raw],
        }
        messages = []

        async def receive():
            return {"type": "http.request", "body": request.read()}

        async def send(message):
            messages.append(message)

        self._loop.run_until_complete(self._app(scope, receive, send))
        start, body = messages
        return httpx.Response(start["status"], headers=start["headers"], stream=httpx.ByteStream(body["body"]))
