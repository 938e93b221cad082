"""Running a route's plain function from an event loop, without holding up any other caller."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from starlette.types import Scope

T = TypeVar("T")

# True in the `state` of a request whose event loop serves nobody else.
OWN_LOOP = "memhold.own_loop"

# Many requests may be waiting at once: for a lease to end, or for DynamoDB. Starlette's own pool takes twice as long
# to hand a call over, and its first use imports anyio's backend.
_THREADS = ThreadPoolExecutor(40, "memhold-request")


async def run_blocking(scope: Scope, work: Callable[[], T]) -> T:
    if scope.get("state", {}).get(OWN_LOOP):
        return work()
    return await asyncio.get_running_loop().run_in_executor(_THREADS, copy_context().run, work)
