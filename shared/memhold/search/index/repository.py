"""Reading and writing the index table, with a cache of what never changes."""

import os
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from memhold.search.analysis.documents import Flag
from memhold.search.arrays import Array
from memhold.search.index import codec, keys
from memhold.search.index.cache import Cache
from memhold.search.index.codec import Head
from memhold.search.index.jobs import ResetIndex
from memhold.search.index.keys import Part
from memhold.search.index.manifest import Manifest, SegmentInfo
from memhold.search.index.segment import Postings, Segment, flagged
from memhold.settings import Settings
from memhold.storage.backend import Backend
from memhold.storage.space import Space
from memhold.storage.table import codec as values
from memhold.storage.table.base import ABSENT, Conflict, Key, Put, Row, Unavailable
from memhold.storage.table.retry import retry_conflicts

T = TypeVar("T")

KEYWORD_CACHE_BYTES = 64_000_000
HYBRID_CACHE_BYTES = 160_000_000
_CHUNK_BYTES = 384 * 1024


class SegmentGone(Conflict):
    """A merge removed a segment after the manifest that lists it was read. Start again from the manifest."""


class ReadManifest(NamedTuple):
    """The manifest as it was read."""

    manifest: Manifest
    stamp: str | None


class IndexRepository:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._table = backend.index
        self.cache = Cache(_cache_bytes(backend.settings))

    def read_manifest(self, space: Space, *, also_blocks: Sequence[Key] = ()) -> ReadManifest:
        """Read the manifest. In the same round trip, cache blocks that will be needed if it has not changed."""
        key = keys.manifest_key(space)
        rows = self._table.get_many_lagging([block for block in also_blocks if not self.cache.get(block)], fresh=[key])
        row = rows.pop(key, None)
        self._cache_blocks(rows)
        manifest = values.decode(row.data, Manifest) if row else Manifest(is_built=False)
        return ReadManifest(manifest, row.stamp if row else ABSENT)

    def commit(
        self, space: Space, seen: ReadManifest, change: Callable[[Manifest], Manifest | None]
    ) -> ReadManifest | None:
        """Apply a change to the latest manifest. `change` returns None if it no longer applies, and so does this."""
        known = [seen]

        def attempt() -> ReadManifest | None:
            found = known.pop() if known else self.read_manifest(space)
            purged = found.stamp is ABSENT and seen.stamp is not ABSENT
            if purged or (manifest := change(found.manifest)) is None:
                return None
            row = Row(keys.manifest_key(space), values.encode(manifest))
            self._table.transact([Put(row, found.stamp)])
            return ReadManifest(manifest, row.stamp)

        return retry_conflicts(attempt)

    def heads(self, space: Space, infos: Sequence[SegmentInfo]) -> list[Head]:
        return self._whole(space, infos, Part.HEAD, lambda _, data: codec.decode_head(data))

    def vectors(self, space: Space, infos: Sequence[SegmentInfo]) -> list[Array]:
        return self._whole(
            space, infos, Part.VECTORS, lambda info, data: np.frombuffer(data, np.int8).reshape(info.documents, -1)
        )

    def blocks(self, wanted: Sequence[Key]) -> dict[Key, Postings]:
        found = {key: self.cache.get(key) for key in wanted}
        return found | self._cache_blocks(self._read([key for key, block in found.items() if block is None]))

    def segments(self, space: Space, infos: Sequence[SegmentInfo], model: str) -> list[Segment]:
        """Read segments whole, to merge them. Vectors of any other model are left behind."""
        segments = []
        for info, head in zip(infos, self.heads(space, infos), strict=True):
            block_keys = keys.row_keys(space, info, Part.BLOCK)
            rows = self._read(block_keys)
            blocks = [self._decoded([rows[key]], codec.decode_block) for key in block_keys]
            postings = head.postings or codec.join_blocks(blocks)
            vectors = self.vectors(space, [info])[0] if info.has_vectors(model) else None
            segments.append(Segment(head.roster, postings, vectors))
        return segments

    def write(self, space: Space, segment: Segment, *, epoch: int, edition: int, model: str) -> SegmentInfo:
        head, head_bytes, blocks = codec.encode(segment)
        vectors = segment.vectors
        parts = {
            Part.HEAD: _chunks(head_bytes),
            Part.BLOCK: blocks,
            Part.VECTORS: [] if vectors is None else _chunks(vectors.tobytes()),
        }
        wordless = segment.roster.deleted | flagged(segment.roster.traits, Flag.HEADING)
        embedded = wordless if vectors is None else wordless | vectors.any(axis=1)
        info = SegmentInfo(
            id=keys.new_segment_id(epoch),
            edition=edition,
            documents=len(segment.roster),
            weight=segment.weight,
            head_rows=len(parts[Part.HEAD]),
            block_rows=len(blocks),
            vector_rows=len(parts[Part.VECTORS]),
            model=model,
            unembedded=int(np.count_nonzero(~embedded)),
        )
        rows = [
            Row(keys.row_key(space, info, part, number), values.encode(data))
            for part, chunks in parts.items()
            for number, data in enumerate(chunks)
        ]
        self._table.write_many(put=rows)
        self.cache.put((info.id, Part.HEAD), head)
        return info

    def delete(self, space: Space, infos: Sequence[SegmentInfo]) -> None:
        doomed = [key for info in infos for key in keys.row_keys(space, info, *Part)]
        self._table.write_many(delete=doomed)
        for cached in [*doomed, *((info.id, part) for info in infos for part in Part)]:
            self.cache.discard(cached)

    def stored_segment_ids(self, space: Space) -> Iterator[str]:
        """Every segment that has a row, listed or not. Reads one row of each."""
        after = None
        while rows := self._table.query(keys.index_partition(space), prefix=keys.SEGMENTS, after=after, limit=1).rows:
            segment_id = keys.segment_of(rows[0].key)
            yield segment_id
            after = keys.segment_prefix(segment_id) + "~"

    def _whole(
        self, space: Space, infos: Sequence[SegmentInfo], part: Part, decode: Callable[[SegmentInfo, bytes], T]
    ) -> list[T]:
        found = {info: self.cache.get((info.id, part)) for info in infos}
        missing = {info: keys.row_keys(space, info, part) for info, value in found.items() if value is None}
        rows = self._read([key for chunks in missing.values() for key in chunks])
        for info, chunks in missing.items():
            found[info] = self._decoded([rows.pop(key) for key in chunks], partial(decode, info))
            self.cache.put((info.id, part), found[info])
        return list(found.values())

    def _read(self, wanted: Sequence[Key]) -> dict[Key, Row]:
        """These rows never change, so a half-price read can only be wrong by missing one that is very new."""
        rows = self._table.get_many_lagging(wanted) if wanted else {}
        if missed := [key for key in wanted if key not in rows]:
            rows |= self._table.get_many(missed)
        if gone := next((key for key in missed if key not in rows), None):
            listed = self.read_manifest(keys.space_of(gone)).manifest.segments
            if any(info.id == keys.segment_of(gone) for info in listed):
                raise self._broken(gone)
            raise SegmentGone("a segment was merged away")
        return rows

    def _cache_blocks(self, rows: Mapping[Key, Row]) -> dict[Key, Postings]:
        blocks = {key: self._decoded([row], codec.decode_block) for key, row in rows.items()}
        for key, block in blocks.items():
            self.cache.put(key, block)
        return blocks

    def _decoded(self, rows: Sequence[Row], decode: Callable[[bytes], T]) -> T:
        try:
            return decode(b"".join(values.decode(row.data, bytes) for row in rows))
        except (zlib.error, msgspec.DecodeError, ValueError, IndexError, values.UnknownFormat):
            raise self._broken(rows[0].key) from None

    def _broken(self, key: Key) -> Unavailable:
        self._backend.jobs.add(ResetIndex(keys.space_of(key), keys.segment_of(key)))
        return Unavailable("a scope's search index is damaged, and is being rebuilt")


def _cache_bytes(settings: Settings) -> int:
    if function_megabytes := os.environ.get("AWS_LAMBDA_FUNCTION_MEMORY_SIZE"):
        return int(function_megabytes) * 1_000_000 // 4
    return HYBRID_CACHE_BYTES if settings.embedder else KEYWORD_CACHE_BYTES


def _chunks(data: bytes) -> list[bytes]:
    return [data[start : start + _CHUNK_BYTES] for start in range(0, len(data), _CHUNK_BYTES)]
