"""Running a route's plain function from an event loop, without holding up any other caller."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")

# Many requests may be waiting at once: for a lease to end, or for DynamoDB. Starlette's own pool takes twice as long
# to hand a call over, and its first use imports anyio's backend.
_THREADS = ThreadPoolExecutor(40, "memhold-request")


async def run_blocking(work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, copy_context().run, work)
