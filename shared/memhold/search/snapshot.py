"""What a search sees of a space: its committed segments, and on top of them the writes that are still pending."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from memhold.search.analysis.query import Query, Word
from memhold.search.arrays import Array
from memhold.search.embedding.vectors import Embeddings
from memhold.search.index import keys
from memhold.search.index.backlog import BATCH_PATHS, read_batch
from memhold.search.index.codec import Head
from memhold.search.index.manifest import MERGE_RATIO, QUICK_MERGE_WEIGHT, Manifest, SegmentInfo
from memhold.search.index.recovery import Recovery
from memhold.search.index.repository import IndexRepository
from memhold.search.index.segment import Roster, Segment, merge
from memhold.search.ranking.corpus import Corpus
from memhold.search.ranking.matches import WordPostings
from memhold.search.source import Sources
from memhold.storage import markers as pending
from memhold.storage.backend import Backend
from memhold.storage.markers import Marker
from memhold.storage.space import Space
from memhold.storage.table.base import Key

# The corpus is also kept as it stands after the last segment of each of these sizes, since those seldom change.
_LAYER_DOCUMENTS = (4096, 256)
# A search embeds a few new entries itself. A longer backlog is found by its words until the indexer gets there.
_MOST_EMBEDDED_BY_A_SEARCH = 40


@dataclass(frozen=True)
class Snapshot:
    manifest: Manifest = field(default_factory=Manifest)
    heads: Sequence[Head] = ()
    covered: frozenset[Key] = frozenset()  # the markers whose writes are in `recent`
    recent: Sequence[Segment] = ()
    layers: dict[tuple[SegmentInfo, ...], Corpus] = field(default_factory=dict)
    corpus: Corpus = field(default_factory=Corpus)

    @property
    def nbytes(self) -> int:
        parts: list[Head | Segment | Corpus] = [*self.heads, *self.recent, *self.layers.values(), self.corpus]
        return sum(part.nbytes for part in parts) + 200 * len(self.covered)

    @property
    def rosters(self) -> list[Roster]:
        return [*(head.roster for head in self.heads), *(segment.roster for segment in self.recent)]

    def blocks(self, space: Space, query: Query) -> dict[Word, list[tuple[int, Key]]]:
        """The blocks that each word needs, with the numbers of their segments."""
        return {
            word: [
                (number, keys.row_key(space, self.manifest.segments[number], keys.Part.BLOCK, block))
                for number, head in enumerate(self.heads)
                if head.first_terms
                for block in head.blocks_between(word.bounds[0], word.bounds[-1])
            ]
            for word in query.weights
        }


@dataclass
class SnapshotReader:
    """Writes only to have a lost index rebuilt. Raises `SegmentGone` if a merge gets in the way."""

    backend: Backend
    sources: Sources
    index: IndexRepository
    embeddings: Embeddings
    recovery: Recovery

    def read(self, space: Space, query: Query) -> tuple[Snapshot, dict[Word, WordPostings]]:
        earlier: Snapshot = self.index.cache.get(space) or _EMPTY
        blocks = earlier.blocks(space, query)
        # Markers before manifest: the indexer commits a segment before it removes the markers, so in this order
        # every write shows up in at least one of the two.
        markers = list(pending.markers(self.backend.table, space))
        manifest = self.index.read_manifest(space, also_blocks=_all_keys(blocks)).manifest
        # While the oldest marker of the last search is there, nothing has been indexed, so nothing can have been lost.
        is_checked = not earlier.manifest.is_built and bool(markers) and markers[0].key in earlier.covered
        if not (manifest.is_built or is_checked) and self.recovery.mark_unindexed(space, markers):
            markers = list(pending.markers(self.backend.table, space))
            manifest = self.index.read_manifest(space).manifest
        snapshot = self._update(space, earlier, manifest, markers)
        if snapshot is not earlier:
            self.index.cache.put(space, snapshot)
            if snapshot.manifest is not earlier.manifest:
                blocks = snapshot.blocks(space, query)

        positions = snapshot.corpus.positions
        whole = [*(head.postings for head in snapshot.heads), *(segment.postings for segment in snapshot.recent)]
        at_hand = [(postings, positions[number]) for number, postings in enumerate(whole) if postings]
        fetched = self.index.blocks(_all_keys(blocks))
        return snapshot, {
            word: [*at_hand, *((fetched[key], positions[number]) for number, key in needed)]
            for word, needed in blocks.items()
        }

    def vectors(self, space: Space, snapshot: Snapshot) -> list[tuple[Array, Array]]:
        """Each segment's vectors, with the positions of its documents."""
        infos = snapshot.manifest.segments
        embedded = [info for info in infos if info.has_vectors(self.embeddings.model)]
        stored = dict(zip(embedded, self.index.vectors(space, embedded), strict=True))
        every = [*map(stored.get, infos), *(segment.vectors for segment in snapshot.recent)]
        pairs = zip(every, snapshot.corpus.positions, strict=True)
        return [(vectors, positions) for vectors, positions in pairs if vectors is not None]

    def _update(self, space: Space, earlier: Snapshot, manifest: Manifest, markers: Sequence[Marker]) -> Snapshot:
        snapshot = earlier
        if manifest != earlier.manifest:
            snapshot = replace(snapshot, manifest=manifest, heads=self.index.heads(space, manifest.segments))
        if manifest.flushes != earlier.manifest.flushes or earlier.covered - {marker.key for marker in markers}:
            # The segments may now hold later text than what was read for the markers, or the same text with vectors.
            snapshot = replace(snapshot, covered=frozenset(), recent=())
        if uncovered := [marker for marker in markers if marker.key not in snapshot.covered]:
            snapshot = self._cover(space, snapshot, uncovered)
        now = self.backend.clock()
        return earlier if snapshot is earlier and now < earlier.corpus.next_expiry else _arranged(snapshot, now)

    def _cover(self, space: Space, snapshot: Snapshot, markers: Sequence[Marker]) -> Snapshot:
        few = sum(len(marker.touched) for marker in markers) <= _MOST_EMBEDDED_BY_A_SEARCH
        covered, recent = set(snapshot.covered), list(snapshot.recent)
        while markers:
            batch = read_batch(self.sources.of(space), space, markers, BATCH_PATHS)
            markers = markers[len(batch.markers) :]
            # A write that is half visible has not been acknowledged yet. The next search reads it again.
            covered |= {marker.key for marker in batch.markers} - {marker.key for marker, _ in batch.unseen()}
            segment = batch.segment(self.embeddings if few else None)
            while recent and recent[-1].weight <= min(
                MERGE_RATIO * segment.weight, QUICK_MERGE_WEIGHT - segment.weight
            ):
                segment = merge([recent.pop(), segment])
            recent.append(segment)
        return replace(snapshot, covered=frozenset(covered), recent=recent)


_EMPTY = Snapshot()


def _arranged(snapshot: Snapshot, now_ms: int) -> Snapshot:
    infos = snapshot.manifest.segments
    rosters = snapshot.rosters
    corpus, done, layers = Corpus(), 0, {}
    for least in _LAYER_DOCUMENTS:
        end = max((number + 1 for number, info in enumerate(infos) if info.documents >= least), default=0)
        kept = snapshot.layers.get(infos[:end])
        corpus = kept if kept and now_ms < kept.next_expiry else corpus.overlaid(rosters[done:end], now_ms)
        layers[infos[:end]], done = corpus, end
    return replace(snapshot, layers=layers, corpus=corpus.overlaid(rosters[done:], now_ms))


def _all_keys(blocks: dict[Word, list[tuple[int, Key]]]) -> list[Key]:
    return list({key for needed in blocks.values() for _, key in needed})
