"""The state machine's servers, clock and stream. Each family adds its rules in a subclass."""

import re
import tempfile
from contextlib import ExitStack
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from memhold.storage.backend import Backend
from tests.reliability.contents import LARGE
from tests.reliability.inline import InlineRig
from tests.reliability.machine.model import Store
from tests.reliability.world import SETTINGS, StillClock, open_scratch
from tests.support.seeding import bound

STORE_NAMES = ["main.default.a", "main.default.ab"]
# The second would reach the first if a key joined its parts carelessly.
SCOPES = ["ann", "ann#1"]
# The first more often, so that rules meet each other's data.
places = st.sampled_from([(STORE_NAMES[0], SCOPES[0])] * 5 + [(STORE_NAMES[0], SCOPES[1]), (STORE_NAMES[1], SCOPES[0])])
choices = st.integers(0, 11)

_WORD = re.compile(r"zq\d{4}qz")


def pick(things, choice):
    things = list(things)
    return things[choice % len(things)]


def expect(response, status):
    assert response.status_code == status, response.text
    return response.json()


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self._stack = ExitStack()
        self.clock = StillClock()
        raw = open_scratch(Path(self._stack.enter_context(tempfile.TemporaryDirectory())))
        for table in (raw.table, raw.index):
            self._stack.callback(table.close)
        # Two servers, so that each one's caches go stale while the other writes.
        backends = [Backend(raw.table, raw.index, SETTINGS, self.clock) for _ in range(2)]
        self.rig, self._other_rig = (self._stack.enter_context(InlineRig(backend)) for backend in backends)
        self._records = []
        self._words = []
        self._last_place = STORE_NAMES[0], SCOPES[0]
        self.stores = {}
        for name in STORE_NAMES:
            self.create_store(name)

    def create_store(self, name):
        self.rig.api.create_store(name)
        self.stores[name] = Store()

    def at(self, place):
        """Return the API bound to a store and scope, and the model of that scope."""
        store, scope = self._last_place = place
        return bound(self.rig.api, scope, store), self.stores[store].scopes[scope]

    def new_text(self, large=False):
        """Each text has a word of its own, which shows where it has gone."""
        self._words.append(f"zq{len(self._words):04}qz")
        return self._words[-1] + (LARGE if large else "")

    def words_in(self, text):
        return _WORD.findall(text)

    def check(self, place):
        """Compare a scope with its model. Each family adds to this."""

    @rule()
    def switch_server(self):
        self.rig, self._other_rig = self._other_rig, self.rig

    @rule(seconds=st.sampled_from([1, 61, 1000, 50_000]))
    def pass_time(self, seconds):
        self.clock.skip(seconds)

    @rule(random=st.randoms(use_true_random=True))
    def deliver_some_records(self, random):
        """Out of order. Some stay behind, and some will come again."""
        self._records += self.rig.take_changes()
        batch = random.sample(self._records, (len(self._records) + 1) // 2)
        assert self.rig.worker.handle(batch) == []
        for record in batch[::2]:
            self._records.remove(record)

    @rule()
    def deliver_every_record_and_keep_them(self):
        self._records += self.rig.take_changes()
        assert self.rig.worker.handle(self._records[::-1]) == []

    @rule()
    def delete_rows_past_their_ttl(self):
        self.rig.raw.table.expire(self.clock() // 1000)

    @rule()
    def sweep(self):
        self.rig.worker.sweep(60)
        assert self.rig.worker.jobs.failed == 0

    @invariant()
    def last_scope_agrees(self):
        self._compare([self._last_place])
        # No two calls in one millisecond, where a change of retention cannot tell which came first.
        self.clock.ms += 1

    def converges(self):
        everywhere = [(store, scope) for store in STORE_NAMES for scope in SCOPES]
        self._compare(everywhere)
        kept = {text for store in self.stores.values() for scope in store.scopes.values() for text in scope.texts()}
        deleted = set(self._words) - set(self.words_in(" ".join(kept)))
        assert self.rig.worker.handle(self._records) == []
        # Two days, since what expires during the first leaves work for the second.
        self.rig.settle()
        self.rig.settle()
        self._compare(everywhere)
        rows = self.rig.all_rows()
        assert {word: keys for word in deleted if (keys := self.rig.rows_holding(word))} == {}
        assert [key for *key, _ in rows if key[0].startswith(("pending#", "jobs#"))] == []

    def teardown(self):
        with self._stack:
            self.converges()

    def _compare(self, some_places):
        for store in self.stores.values():
            store.forget_expired(self.clock())
        for place in some_places:
            self.check(place)
