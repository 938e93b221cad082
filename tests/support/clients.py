"""The Python clients on an in-process app, behind a network that a test can watch and break."""

import httpx

from memhold.client import AsyncMemoryClient, MemoryClient
from tests.support.processes import ADMIN_TOKEN

URL = "http://testserver"


def client_on(api, token=ADMIN_TOKEN, **options):
    return MemoryClient(URL, token, http=api.http, **options)


class Network:
    """`faults` holds one for each request to come: None, or a function of the request and of a way to deliver it."""

    def __init__(self, api):
        self._api = api
        self.requests = []
        self.faults = []

    def client(self, token=ADMIN_TOKEN, **options):
        return MemoryClient(URL, token, http=httpx.Client(transport=httpx.MockTransport(self._carry)), **options)

    def async_client(self, token=ADMIN_TOKEN, **options):
        http = httpx.AsyncClient(transport=httpx.MockTransport(self._carry))
        return AsyncMemoryClient(URL, token, http=http, **options)

    def _carry(self, request):
        self.requests.append(request)
        fault = self.faults.pop(0) if self.faults else None
        return fault(request, self._deliver) if fault else self._deliver(request)

    def _deliver(self, request):
        headers = dict(request.headers)
        reply = self._api.http.request(request.method, str(request.url), content=request.content, headers=headers)
        return httpx.Response(reply.status_code, headers=dict(reply.headers), content=reply.content)


def lose_reply(request, deliver):
    deliver(request)
    raise httpx.ReadError("the connection was reset")


def answer(status, **options):
    """A fault that answers in the server's place."""
    return lambda request, deliver: httpx.Response(status, **options)


def after(action):
    """A fault that lets somebody else act just before the request arrives."""

    def fault(request, deliver):
        action()
        return deliver(request)

    return fault
