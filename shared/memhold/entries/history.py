"""Earlier versions of entries. Each version owns its blob, so the two go together."""

from collections.abc import Iterator
from itertools import chain, islice, takewhile

from msgspec.structs import replace

from memhold.backend import Backend
from memhold.deadlines import Deadline
from memhold.entries.patches import make_patch
from memhold.entries.records import StoredEntry
from memhold.entries.trash import trash_ttl
from memhold.jobs.queue import Job
from memhold.scopes.space import Section, Space
from memhold.stores.repository import StoreRepository
from memhold.stores.retention import Window
from memhold.table import codec
from memhold.table.base import Conflict, Key, Put, Row, Table
from memhold.table.retry import retry_conflicts

_ROWS_PER_STEP = 100
# About what a version's row takes without its contents.
_ROW_BYTES = 300
# A patch is written in the entry's transaction, where an import may bring a few dozen.
_LARGEST_PATCH_BYTES = 64 * 1024


class DropVersions(Job, frozen=True, tag="drop-versions"):
    space: Space
    entry_id: str
    before_version: int


class RetainHistory(Job, frozen=True, tag="retain-history"):
    """Bring a space's history, or its trash, in line with its store's new retention."""

    store_name: str
    space: Space
    after: str | None = None
    section: Section = Section.HISTORY


def history_range(space: Space, entry_id: str) -> tuple[str, str]:
    return space.partition(Section.HISTORY), f"{entry_id}#"


def as_version(replaced: StoredEntry, successor: StoredEntry) -> tuple[StoredEntry, int]:
    """Return what the history keeps of an entry, and its successor's `patched_bytes`.

    A version is a patch to the next one, so the oldest can go first. Once the patches weigh as much as the text, a full
    copy comes next. That at most doubles the history, and bounds what is read to rebuild a version.
    """
    version = replace(replaced, next_version=successor.version)
    if replaced.contents is None or (size := len(replaced.contents.encode())) <= replaced.patched_bytes + _ROW_BYTES:
        return version, 0
    patch = make_patch(replaced.contents, successor.contents or "")
    cost = len(codec.encode(patch)) + _ROW_BYTES
    if cost > min(size - replaced.patched_bytes, _LARGEST_PATCH_BYTES):
        return version, 0
    return replace(version, contents=None, blob=None, patch=patch), replaced.patched_bytes + cost


def put_version(space: Space, version: StoredEntry, window: Window, now_ms: int) -> Put:
    data = replace(version, replaced_at=now_ms, floor_seen=window.floor_seen(now_ms)).encode()
    return Put(Row(_version_key(space, version.id, version.version), data, ttl=window.ttl(now_ms)))


def versions_before(table: Table, space: Space, entry: StoredEntry, number: int, batch: int) -> Iterator[StoredEntry]:
    """Walk the stored versions downwards, those whose time is up too."""
    partition, prefix = history_range(space, entry.id)
    start = _version_key(space, entry.id, min(number, entry.version)).sort
    return map(_to_version, table.rows(partition, prefix=prefix, after=start, reverse=True, batch=batch))


def versions_from(table: Table, space: Space, entry: StoredEntry, number: int) -> Iterator[StoredEntry]:
    """Walk upwards, and end with the entry itself."""
    partition, prefix = history_range(space, entry.id)
    rows = table.rows(partition, prefix=prefix, after=_version_key(space, entry.id, number - 1).sort, batch=400)
    return chain(takewhile(lambda version: version.version < entry.version, map(_to_version, rows)), [entry])


def drop_versions(backend: Backend, job: DropVersions, deadline: Deadline) -> None:
    partition, prefix = history_range(job.space, job.entry_id)
    end = _version_key(job.space, job.entry_id, job.before_version)
    rows = takewhile(lambda row: row.key < end, backend.table.rows(partition, prefix=prefix, batch=_ROWS_PER_STEP))
    while step := list(islice(rows, _ROWS_PER_STEP)):
        _drop(backend.table, job.space, step)
        deadline.check()


def retain_history(backend: Backend, job: RetainHistory, deadline: Deadline) -> RetainHistory | None:
    return retry_conflicts(lambda: _retain_some(backend, job))


def _retain_some(backend: Backend, job: RetainHistory) -> RetainHistory | None:
    stores = backend.service(StoreRepository)
    store = stores.find(job.store_name)
    if store is None or store.id != job.space.store_id:
        return None
    rows, after = backend.table.query(job.space.partition(job.section), after=job.after, limit=_ROWS_PER_STEP)
    in_trash, now = job.section is Section.TRASH, backend.clock()
    window = store.retention.trash if in_trash else store.retention.history
    for row in rows:
        kept = _to_version(row)
        ttl = trash_ttl(kept, window) if in_trash else window.ttl(kept.replaced_at or 0)
        if not kept.is_kept(window, now):
            if not in_trash:
                _drop(backend.table, job.space, [row])
                continue
            # The table's TTL then removes it, and the worker what belongs to it.
            ttl = min(row.ttl or 0, now // 1000)
        if row.ttl != ttl:
            # Conditional, so as not to bring back a row that a purge has just removed.
            backend.table.transact([Put(Row(row.key, row.data, ttl=ttl), row.stamp)])
    # The job for a later change may have passed these rows already, and found nothing to do.
    if (latest := stores.find(job.store_name)) and latest.retention != store.retention:
        raise Conflict("the retention has changed again")
    return replace(job, after=after) if after else None


def tidy_expired_version(backend: Backend, row: Row) -> None:
    if blob := _to_version(row).blob:
        backend.table.write_many(delete=blob.keys(Space.from_partition(row.key.partition)))


def _drop(table: Table, space: Space, rows: list[Row]) -> None:
    # Blobs first: the rows are the only way to find them again after a crash.
    blobs = [blob for row in rows if (blob := _to_version(row).blob)]
    table.write_many(delete=[key for blob in blobs for key in blob.keys(space)])
    table.erase([row.key for row in rows])


def _to_version(row: Row) -> StoredEntry:
    return codec.decode(row.data, StoredEntry)


def _version_key(space: Space, entry_id: str, version: int) -> Key:
    partition, prefix = history_range(space, entry_id)
    return Key(partition, f"{prefix}{version:016}")
