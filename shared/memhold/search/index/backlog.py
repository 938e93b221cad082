"""Turns pending markers into segments, for the indexer to commit and for a search to use until then."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from memhold.search.analysis.documents import analyse, tombstone
from memhold.search.embedding.vectors import Embeddings
from memhold.search.index.segment import Segment, build
from memhold.search.source import Document, Source
from memhold.storage.markers import Marker, Touched
from memhold.storage.space import Space

# With these, a batch takes a second or two and some tens of megabytes at most.
BATCH_PATHS = 1000
EMBEDDED_BATCH_PATHS = 100
BATCH_BYTES = 1_500_000
_PATHS_PER_READ = 100


@dataclass
class Batch:
    """Some markers, and what their paths hold now."""

    markers: list[Marker] = field(default_factory=list)
    documents: dict[str, Document | None] = field(default_factory=dict)

    def unseen(self) -> Iterator[tuple[Marker, Touched]]:
        """The writes that the entries may not show yet: a marker can be seen before the rest of its transaction."""
        writes = [(marker, touched) for marker in self.markers for touched in marker.touched]
        replaced = {touched.replaced_stamp for _, touched in writes if touched.replaced_stamp}
        for marker, touched in writes:
            entry = self.documents[touched.path]
            stamp = entry.stamp if entry else None
            if stamp == touched.replaced_stamp != touched.stamp and touched.stamp not in replaced:
                yield marker, touched

    def segment(self, embeddings: Embeddings | None) -> Segment:
        documents = [analyse(entry) if entry else tombstone(path) for path, entry in self.documents.items()]
        return build(documents, embeddings.of_documents(list(self.documents.values())) if embeddings else None)


def read_batch(source: Source[Any], space: Space, markers: Sequence[Marker], max_paths: int) -> Batch:
    """Read the entries of as many of the first markers as make one batch."""
    batch = Batch()
    found: dict[str, Document | None] = {}
    size = 0
    for number, marker in enumerate(markers):
        if len(batch.documents) >= max_paths or size >= BATCH_BYTES:
            break
        if any(touched.path not in found for touched in marker.touched):
            paths = _next_paths(markers[number : number + _PATHS_PER_READ], found)
            found |= dict.fromkeys(paths) | source.get_many(space, paths)
        batch.markers.append(marker)
        for touched in marker.touched:
            if touched.path not in batch.documents:
                entry = batch.documents[touched.path] = found[touched.path]
                size += _size(entry) if entry else 0

    large = [entry for entry in batch.documents.values() if entry and entry.contents is None]
    batch.documents |= dict.fromkeys(entry.path for entry in large)  # those deleted meanwhile stay None
    batch.documents |= {entry.path: entry for entry in source.with_contents(space, large)}
    return batch


def _next_paths(markers: Sequence[Marker], known: dict[str, Document | None]) -> set[str]:
    paths: set[str] = set()
    for marker in markers:
        paths.update(touched.path for touched in marker.touched if touched.path not in known)
        if len(paths) >= _PATHS_PER_READ:
            break
    return paths


def _size(entry: Document) -> int:
    return len(entry.description) + entry.size
