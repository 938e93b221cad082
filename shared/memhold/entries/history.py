"""Earlier versions of entries. Each version owns its blob, so the two go together."""

from collections.abc import Iterator
from itertools import islice, takewhile

from msgspec.structs import replace

from memhold.backend import Backend
from memhold.deadlines import Deadline
from memhold.entries.records import StoredEntry
from memhold.jobs.queue import Job
from memhold.scopes.space import Section, Space
from memhold.stores.repository import StoreRepository
from memhold.stores.retention import Retention
from memhold.table import codec
from memhold.table.base import Conflict, Key, Put, Row, Table
from memhold.table.retry import retry_conflicts

_ROWS_PER_STEP = 100


class DropVersions(Job, frozen=True, tag="drop-versions"):
    space: Space
    entry_id: str
    before_version: int


class RetainHistory(Job, frozen=True, tag="retain-history"):
    """Bring a space's history in line with its store's new `history_days`."""

    store_name: str
    space: Space
    after: str | None = None


def history_range(space: Space, entry_id: str) -> tuple[str, str]:
    return space.partition(Section.HISTORY), f"{entry_id}#"


def put_version(space: Space, entry: StoredEntry, retention: Retention, now_ms: int) -> Put:
    data = replace(entry, replaced_at=now_ms).encode()
    return Put(Row(_version_key(space, entry.id, entry.version), data, ttl=retention.history_ttl(now_ms)))


def earlier_versions(
    table: Table, space: Space, entry: StoredEntry, *, before: int, cutoff_ms: int, batch: int
) -> Iterator[StoredEntry]:
    """Walk the versions that are still kept, newest first."""
    partition, prefix = history_range(space, entry.id)
    start = _version_key(space, entry.id, min(before, entry.version)).sort
    for version in map(_to_version, table.rows(partition, prefix=prefix, after=start, reverse=True, batch=batch)):
        if version.version < entry.oldest_version or (version.replaced_at or 0) <= cutoff_ms:
            return
        yield replace(version, path=entry.path, expires_at=entry.expires_at)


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
    rows, after = backend.table.query(job.space.partition(Section.HISTORY), after=job.after, limit=_ROWS_PER_STEP)
    cutoff = store.retention.history_cutoff(backend.clock())
    for row in rows:
        replaced_at = _to_version(row).replaced_at or 0
        if replaced_at <= cutoff:
            _drop(backend.table, job.space, [row])
        elif row.ttl != (ttl := store.retention.history_ttl(replaced_at)):
            # Conditional, so as not to bring back a version that a purge has just removed.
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
    table.write_many(delete=[row.key for row in rows])


def _to_version(row: Row) -> StoredEntry:
    return codec.decode(row.data, StoredEntry)


def _version_key(space: Space, entry_id: str, version: int) -> Key:
    partition, prefix = history_range(space, entry_id)
    return Key(partition, f"{prefix}{version:016}")
