"""Large bodies, kept as immutable chunks so that listings do not pay for them and transactions stay small."""

from collections.abc import Sequence

import msgspec

from memhold.backend import Backend
from memhold.jobs.purge import DropRows
from memhold.jobs.queue import JobQueue
from memhold.scopes.space import Section, Space
from memhold.settings import SETTLE_SECONDS
from memhold.table import codec
from memhold.table.base import Delete, Key, Row, Table, Write, new_id

# Part of the stored format.
_CHUNK_BYTES = 384 * 1024


class Blob(msgspec.Struct, frozen=True, array_like=True):
    """A pointer. The name is owner#time.random, so one range holds all of an owner's blobs.

    An entry's id is its owner. Any other kind of owner has a colon in it, which keeps the entries' repair away.
    """

    name: str
    size: int

    def keys(self, space: Space) -> list[Key]:
        partition = space.partition(Section.BLOBS)
        return [Key(partition, f"{self.name}#{start:08}") for start in range(0, self.size, _CHUNK_BYTES)]


def blob_range(space: Space, owner_or_name: str) -> tuple[str, str]:
    """Return the rows of one blob, or of all of an owner's, for a `DropRows` job."""
    return space.partition(Section.BLOBS), f"{owner_or_name}#"


def chunk_origin(key: Key) -> tuple[str, int]:
    """Return the owner of a chunk's blob, and when it was written."""
    owner, name, _ = key.sort.rsplit("#", 2)
    return owner, int(name.partition(".")[0])


def read_blobs(table: Table, space: Space, blobs: Sequence[Blob]) -> dict[Blob, bytes]:
    """A blob is left out if it was purged after its pointer was read."""
    keys = {blob: blob.keys(space) for blob in blobs}
    rows = table.get_many(key for chunks in keys.values() for key in chunks) if keys else {}
    return {
        blob: b"".join(codec.decode(rows[key].data, bytes) for key in chunks)
        for blob, chunks in keys.items()
        if all(key in rows for key in chunks)
    }


class BlobBatch:
    """The new blobs of one transaction."""

    def __init__(self, backend: Backend, space: Space) -> None:
        self._backend = backend
        self._space = space
        self._bodies: dict[Blob, bytes] = {}
        self._undo: Row | None = None

    def add(self, owner: str, body: bytes) -> Blob:
        blob = Blob(f"{owner}#{self._backend.clock()}.{new_id()}", len(body))
        self._bodies[blob] = body
        return blob

    def commit(self, writes: Sequence[Write]) -> None:
        """Write the chunks, then the transaction that points to them. That takes one more of its 100 writes.

        After a conflict it may be called again, with no blob added, and does not write the chunks twice.
        """
        table = self._backend.table
        if not self._bodies:
            table.transact(writes)
            return
        if self._undo is None:
            # Queued first and cancelled by the commit, so chunks whose commit never comes are still removed.
            undo = DropRows(tuple(blob_range(self._space, blob.name) for blob in self._bodies), erases=False)
            job = self._backend.service(JobQueue).put(undo, delay_seconds=SETTLE_SECONDS).row
            table.write_many(put=[job])
            table.write_many(put=[row for blob, body in self._bodies.items() for row in self._chunks(blob, body)])
            self._undo = job
        table.transact([*writes, Delete(self._undo.key, self._undo.stamp)])

    def _chunks(self, blob: Blob, body: bytes) -> list[Row]:
        return [
            Row(key, codec.encode(body[number * _CHUNK_BYTES : (number + 1) * _CHUNK_BYTES]))
            for number, key in enumerate(blob.keys(self._space))
        ]
