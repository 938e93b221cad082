"""The live entries of a scope, in order, whichever segments hold them. Ranking works on positions in this order."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, pairwise

import numpy as np

from memhold.search.analysis.documents import NEVER, TRAITS, Flag
from memhold.search.analysis.order import key_prefixes, order_key, path_of
from memhold.search.arrays import Array
from memhold.search.index.segment import Roster, flagged, join_traits, newest
from memhold.search.ranking.context import Context, find_context

_PAST_ALL = "\U0010ffff" * 2
_BYTES_PER_ENTRY = 80  # the arrays here, and a share of those that ranking derives for a corpus that is searched


@dataclass(frozen=True)
class _Keys:
    """A corpus's keys in order, as rows of two lists. Copying them out would take most of a small change's time."""

    older: Array = field(default_factory=lambda: np.empty(0, object))
    newer: Sequence[str] = ()
    rows: Array = field(default_factory=lambda: np.empty(0, np.intp))

    def at(self, position: int) -> str:
        row = self.rows.item(position)
        key: str = self.older[row] if row < len(self.older) else self.newer[row - len(self.older)]
        return key

    @cached_property
    def array(self) -> Array:
        return np.concatenate([self.older, np.array(self.newer, object)]).take(self.rows)


@dataclass(frozen=True)
class Corpus:
    keys: _Keys = field(default_factory=_Keys)
    traits: Array = field(default_factory=lambda: np.empty(0, TRAITS))
    # For each segment, the position of each of its documents. A dead one has the position past the last.
    positions: tuple[Array, ...] = ()
    next_expiry: int = NEVER

    def __len__(self) -> int:
        return len(self.traits)

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_ENTRY * len(self)

    def overlaid(self, rosters: Sequence[Roster], now_ms: int) -> "Corpus":
        """Add newer segments. Only their keys are sorted, so a small change to a large corpus is quick."""
        if not rosters:
            return self
        size, older = len(self), self.keys.array
        keys, rows = newest(rosters)
        traits = join_traits([self.traits, *(roster.traits for roster in rosters)])
        live = ~flagged(traits, Flag.DELETED) & (traits["expires"] > now_ms)
        places = older.searchsorted(keys)
        inside = places < size
        live[places[inside][older[places[inside]] == keys[inside]]] = False

        order = np.insert(np.arange(size), places, size + rows)
        order = order.compress(live.take(order))
        moved = np.full(len(traits), len(order), np.intp)
        moved[order] = np.arange(len(order))
        old = np.append(moved[:size], len(order))
        spans = pairwise(accumulate(map(len, rosters), initial=size))
        traits = traits.take(order)
        return Corpus(
            _Keys(older, [*chain.from_iterable(roster.keys for roster in rosters)], order),
            traits,
            # Copies, since a slice would keep the whole of `moved` in memory.
            (*map(old.take, self.positions), *(moved[start:end].copy() for start, end in spans)),
            int(traits["expires"].min(initial=NEVER)),
        )

    def path(self, position: int) -> str:
        return path_of(self.keys.at(position))

    def under(self, path_prefix: str) -> Array:
        found = np.zeros(len(self), bool)
        for prefix in key_prefixes(path_prefix):
            found[self._place(prefix) : self._place(prefix + _PAST_ALL)] = True
        return found

    def rest_of_folder(self, path: str) -> slice:
        """The positions from this path on, to the end of its folder."""
        return slice(self._place(order_key(path)), self._place(order_key(path[: path.rindex("/") + 1]) + _PAST_ALL))

    def _place(self, key: str) -> int:
        return bisect_left(range(len(self)), key, key=self.keys.at)

    @cached_property
    def headings(self) -> Array:
        """For each document, the position of its folder's heading, or else its own."""
        own, is_heading = np.arange(len(self)), flagged(self.traits, Flag.HEADING)
        last = np.maximum.accumulate(own * is_heading)
        series = self.traits["series"]
        return np.where(is_heading[last] & (series[last] == series), last, own)

    @cached_property
    def relative_lengths(self) -> Array:
        lengths = self.traits["length"].astype(np.float32)
        return lengths / np.float32(max(lengths.mean(), 1))

    @cached_property
    def telling_time(self) -> Array:
        """The positions of the entries that say when."""
        return flagged(self.traits, Flag.TELLS_TIME).nonzero()[0]

    @cached_property
    def context(self) -> Context | None:
        return find_context(self.traits)
