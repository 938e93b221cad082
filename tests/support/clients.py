"""The Python client on an in-process app."""

from memhold.client import MemoryClient
from tests.support.processes import ADMIN_TOKEN


def client_on(api, token=ADMIN_TOKEN, **options):
    return MemoryClient("http://testserver", token, http=api.http, **options)
