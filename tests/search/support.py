"""What the search tests share."""

import zlib

from memhold.runtime.wiring import Services
from memhold.search.index import keys
from memhold.search.index.repository import IndexRepository
from memhold.storage import markers as pending
from memhold.storage.backend import Backend
from memhold.storage.table import codec
from memhold.storage.table.base import Table
from tests.support.api import ENTRIES, ok
from tests.support.rig import every_row

SEARCH = f"{ENTRIES}:search"


def results(api, query, scope="ann", **options):
    return ok(api.post(SEARCH, scope=scope, query=query, **options))["results"]


def found(api, query, **options):
    """The names under /memories/ that a search gives, best first."""
    return [result["memory_entry"]["path"].removeprefix("/memories/") for result in results(api, query, **options)]


def save(api, name, contents, **fields):
    api.save(f"/memories/{name}", contents, overwrite=True, **fields)


def save_all(api, notes, scope="ann"):
    entries = [{"path": f"/memories/{name}", "contents": contents} for name, contents in notes.items()]
    for start in range(0, len(entries), 40):
        ok(api.post(f"{ENTRIES}:batchCreate", scope=scope, entries=entries[start : start + 40]))


def delete(api, name):
    ok(api.delete(ENTRIES, scope="ann", path=f"/memories/{name}"))


def space_of(rig, scope="ann"):
    return next(space for space in rig.worker.spaces() if space.scope == scope)


def manifest(rig):
    return IndexRepository(rig.raw).read_manifest(space_of(rig)).manifest


def markers(rig):
    return list(pending.markers(rig.raw.table, space_of(rig)))


def orphans(rig):
    return set(IndexRepository(rig.raw).stored_segment_ids(space_of(rig))) - {
        info.id for info in manifest(rig).segments
    }


def index_holds(rig, text):
    """Look inside the compressed rows too."""
    for partition, sort, data in every_row(rig.raw.index):
        if sort.startswith(keys.SEGMENTS):
            data = zlib.decompress(codec.decode(data, bytes))
        if text.encode() in partition.encode() + sort.encode() + data:
            return True
    return False


class Crash(BaseException):
    """Nothing catches it, as nothing catches a killed process."""


class Watched(Table):
    """Calls `before(method)` ahead of each call to the table."""

    def __init__(self, table, before):
        self._table = table
        self._before = before

    def _call(self, method, *arguments, **options):
        self._before(method)
        return getattr(self._table, method)(*arguments, **options)

    def get_many(self, keys):
        return self._call("get_many", keys)

    def query(self, partition, **options):
        return self._call("query", partition, **options)

    def transact(self, writes):
        self._call("transact", writes)

    def write_many(self, *, put=(), delete=()):
        self._call("write_many", put=put, delete=delete)


def another_process(rig, before=lambda method: None):
    """A backend on the same tables, with nothing cached."""
    raw = rig.raw
    return Backend(Watched(raw.table, before), Watched(raw.index, before), raw.settings, raw.clock)


class AtCall:
    """A `before` that acts once, ahead of the call with this number."""

    def __init__(self, number, action):
        self._left = number
        self._action = action

    @property
    def acted(self):
        return self._left < 0

    def __call__(self, method):
        self._left -= 1
        if self._left == -1:
            self._action()


def crash():
    raise Crash


def search_of(backend):
    return Services(backend).search
