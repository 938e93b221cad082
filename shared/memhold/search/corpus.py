"""The live entries of a scope, in order, whichever segments hold them. Ranking works on positions in this order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from memhold.search.context import Context, find_context
from memhold.search.documents import NEVER, TRAITS, Flag
from memhold.search.order import key_prefixes, path_of
from memhold.search.segment import Array, Roster, flagged, newest

_BYTES_PER_ENTRY = 60  # the arrays here, and a share of those that ranking derives for a corpus that is searched


@dataclass(frozen=True)
class Corpus:
    keys: Array = field(default_factory=lambda: np.empty(0, object))
    traits: Array = field(default_factory=lambda: np.empty(0, TRAITS))
    # For each segment, the position of each of its documents. A dead one has the position past the last.
    positions: tuple[Array, ...] = ()
    next_expiry: int = NEVER

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_ENTRY * len(self)

    def overlaid(self, rosters: Sequence[Roster], now_ms: int) -> "Corpus":
        """Add newer segments. Only their keys are sorted, so a small change to a large corpus is quick."""
        if not rosters:
            return self
        keys, rows = newest(rosters)
        traits = np.concatenate([self.traits, *(roster.traits for roster in rosters)])
        expires = traits["expires"]
        live = ~flagged(traits, Flag.DELETED) & (expires > now_ms)
        places = self.keys.searchsorted(keys)
        inside = places < len(self)
        live[places[inside][self.keys[places[inside]] == keys[inside]]] = False

        order = np.insert(np.arange(len(self)), places, len(self) + rows)
        kept = live[order]
        order = order[kept]
        moved = np.full(len(traits), len(order), np.intp)
        moved[order] = np.arange(len(order))
        old, *new = np.split(moved, np.cumsum([len(self), *map(len, rosters[:-1])]))
        old = np.append(old, len(order))
        return Corpus(
            np.insert(self.keys, places, keys)[kept],
            traits.take(order),
            (*(old[positions] for positions in self.positions), *new),
            int(expires.min(initial=NEVER, where=live)),
        )

    def path(self, position: int) -> str:
        return path_of(self.keys[position])

    def under(self, path_prefix: str) -> Array:
        found = np.zeros(len(self), bool)
        for prefix in key_prefixes(path_prefix):
            low, high = self.keys.searchsorted(np.array([prefix, prefix + "\U0010ffff" * 2], object))
            found[low:high] = True
        return found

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
