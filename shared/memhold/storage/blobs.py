"""Large bodies, kept as immutable chunks so that listings do not pay for them and transactions stay small."""

from collections.abc import Sequence

import msgspec

from memhold.settings import SETTLE_SECONDS
from memhold.storage.backend import Backend
from memhold.storage.jobs.purge import DropRows
from memhold.storage.keys import blob_range, chunk_key
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import Delete, Key, Put, Row, Table, Write, new_id

# Part of the stored format.
_CHUNK_BYTES = 384 * 1024


class Blob(msgspec.Struct, frozen=True, array_like=True):
    """A pointer. The name is owner#time.random, so one range holds all of an owner's blobs.

    An entry's id is its owner. Any other kind of owner has a colon in it, which keeps the entries' repair away.
    """

    name: str
    size: int

    def keys(self, space: Space) -> list[Key]:
        return [chunk_key(space, self.name, start) for start in range(0, self.size, _CHUNK_BYTES)]


def read_blobs(table: Table, space: Space, blobs: Sequence[Blob]) -> dict[Blob, bytes]:
    """A blob is left out if it was purged after its pointer was read."""
    keys = {blob: blob.keys(space) for blob in blobs}
    rows = table.get_many(key for chunks in keys.values() for key in chunks) if keys else {}
    return {
        blob: b"".join(codec.decode(rows[key].data, bytes) for key in chunks)
        for blob, chunks in keys.items()
        if all(key in rows for key in chunks)
    }


class Uploads:
    """The blobs of one write. They are sent before its transaction, and only once however often that is attempted."""

    def __init__(self, backend: Backend, space: Space) -> None:
        self._backend = backend
        self._space = space
        self._sent: dict[Blob, bytes] = {}
        # Those that the attempt in hand points to.
        self.used: dict[Blob, bytes] = {}
        # A job that drops all that were sent, in case the transaction never comes.
        self._undo: Row | None = None

    def add(self, owner: str, body: bytes) -> Blob:
        spare = (blob for blob in self._sent if blob not in self.used and blob.name.startswith(f"{owner}#"))
        earlier = next((blob for blob in spare if self._sent[blob] == body), None)
        blob = earlier or Blob(f"{owner}#{self._backend.clock()}.{new_id()}", len(body))
        self.used[blob] = body
        return blob

    def send(self) -> list[Write]:
        """Write the new chunks. Return the write that spares the used blobs from the undo job."""
        table = self._backend.table
        if new := {blob: body for blob, body in self.used.items() if blob not in self._sent}:
            table.write_many(put=[undo := self._dropping([*self._sent, *new])])
            self._undo = undo
            table.write_many(put=[row for blob, body in new.items() for row in self._chunks(blob, body)])
            self._sent |= new
        if self._undo is None:
            return []
        unused = [blob for blob in self._sent if blob not in self.used]
        return [Put(self._dropping(unused), self._undo.stamp) if unused else Delete(self._undo.key, self._undo.stamp)]

    def _dropping(self, blobs: Sequence[Blob]) -> Row:
        job = DropRows(tuple(blob_range(self._space, blob.name) for blob in blobs), erases=False)
        row = self._backend.jobs.put(job, delay_seconds=SETTLE_SECONDS).row
        return Row(self._undo.key, row.data) if self._undo else row

    def _chunks(self, blob: Blob, body: bytes) -> list[Row]:
        return [
            Row(key, codec.encode(body[number * _CHUNK_BYTES : (number + 1) * _CHUNK_BYTES]))
            for number, key in enumerate(blob.keys(self._space))
        ]
