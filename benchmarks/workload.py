"""A server filled with every kind of data, at the usual size or a multiple of it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from benchmarks.connection import Connection
from benchmarks.corpus import TEXT_BYTES, Prose
from benchmarks.embedded import Embedded, run_embedded
from benchmarks.timing import in_turns, timed
from memhold.wire.urls import BLOCK_MEMORY, MEMHOLD
from tests.support.api import ENTRIES, STORE_NAME, STORES, TOKENS, UC

SCOPE = "ann"
PERMISSIONS = f"{UC}/permissions/memory_store/{STORE_NAME}"
CONVERSATIONS = "/v1/conversations"
NATIVE_STORE = f"{MEMHOLD}/stores/{STORE_NAME}"

_ENTRIES, _MESSAGES, _OTHERS = 600, 100, 10
# The first round is a warm-up.
_ROUNDS, _CALLS = 4, 8


class Workload:
    """`scale` multiplies the length of every text, and the number of everything."""

    def __init__(self, memhold: Embedded, scale: int) -> None:
        self.memhold = memhold
        self.size = TEXT_BYTES * scale
        self.prose = Prose(seed=4)
        self.notes = self.prose.notes(_ENTRIES * scale, self.size)
        self.user, self.app = memhold.connect(SCOPE), memhold.connect()
        self.admin = Connection(memhold.server.url, {"Authorization": f"Bearer {memhold.server.token}"})
        self._numbers = count()

        memhold.load(SCOPE, self.notes)
        self.edited = self.new_entry(versions=_OTHERS * scale)
        self.conversation = self.new_conversation()
        for _ in range(_MESSAGES * scale):
            self.item = self.new_item()
            self.add_message("long")
        for _ in range(_OTHERS * scale):
            self.new_store()
            self.new_scope()
            self.new_conversation()
            self.new_token(principal := self.name())
            self.admin.send("PATCH", PERMISSIONS, changes=[{"principal": principal, "add": ["READ_MEMORY_STORE"]}])
            self.add_message("short", workflowId=self.name())
        memhold.settle()

    def name(self) -> str:
        return f"name{next(self._numbers)}"

    def text(self) -> str:
        return self.prose.text(self.size)

    def note(self) -> dict[str, Any]:
        return dict(self.prose.note(self.size))

    def message(self) -> dict[str, str]:
        return {"role": "user", "content": self.text()}

    def question(self) -> str:
        return self.prose.question(self.notes)

    def some_path(self) -> str:
        return self.notes[next(self._numbers) % len(self.notes)]["path"]

    def new_entry(self, versions: int = 1) -> str:
        path: str = self.user.send("POST", ENTRIES, **self.note())["path"]
        for _ in range(versions - 1):
            self.user.send("PATCH", ENTRIES, path=path, replace_all={"contents": self.text()})
        return path

    def new_scope(self) -> str:
        self.app.send("POST", ENTRIES, scope=(scope := self.name()), **self.note())
        return scope

    def new_store(self) -> str:
        store = self.app.send("POST", STORES, catalog_name="main", schema_name="default", name=self.name())
        return f"{STORES}/{store['full_name']}"

    def new_token(self, principal: str) -> Any:
        return self.admin.send("POST", TOKENS, principal=principal)

    def new_conversation(self) -> str:
        return f"{CONVERSATIONS}/{self.user.send('POST', CONVERSATIONS, items=[self.message()])['id']}"

    def new_item(self) -> str:
        items = f"{self.conversation}/items"
        return f"{items}/{self.user.send('POST', items, items=[self.message()])['first_id']}"

    def add_message(self, conversation: str, **fields: str) -> str:
        self.user.send("POST", BLOCK_MEMORY, conversationId=conversation, **self.message(), **fields)
        return conversation


# Does what one call needs beforehand, which is not timed, and returns the call.
Case = Callable[[Workload], Callable[[], object]]


class Sizes(NamedTuple):
    usual: Workload
    tenfold: Workload

    def row(self, name: str, case: Case) -> list[object]:
        def turn(workload: Workload, calls: Sequence[int]) -> list[float]:
            for connection in (workload.user, workload.app, workload.admin):
                connection.reopen()
            times = [timed(case(workload)) for _ in calls]
            workload.memhold.settle()
            return times

        turns = {size: partial(turn, workload) for size, workload in self._asdict().items()}
        usual, tenfold = in_turns(turns, range(_ROUNDS * _CALLS), per_round=_CALLS).values()
        return [name, *usual, *tenfold, f"{tenfold.p50 / usual.p50:.1f}"]


COLUMNS = ("Usual: p50 ms", "p95 ms", "Tenfold: p50 ms", "p95 ms", "Growth of p50")


@contextmanager
def both_sizes() -> Iterator[Sizes]:
    with run_embedded() as usual, run_embedded() as tenfold:
        yield Sizes(Workload(usual, 1), Workload(tenfold, 10))
