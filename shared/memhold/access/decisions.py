"""Remembers whom the gate let into which scope, with the rows that this rested on.

Only a caller who may read a scope that exists is remembered, so no new row can change the answer. It holds while none
of its rows has been rewritten or removed. A repeat call then needs one read in place of two, and none of the reasoning.
"""

from collections.abc import Hashable
from typing import NamedTuple

from memhold.access.token_repository import StoredToken
from memhold.backend import Backend
from memhold.scopes.space import Space
from memhold.stores.repository import StoredStore
from memhold.table.base import Key

_MAX_DECISIONS = 2000


class Decision(NamedTuple):
    token: StoredToken
    store: StoredStore
    space: Space
    stamps: dict[Key, str]


class Decisions:
    def __init__(self, backend: Backend) -> None:
        self._leases = backend.leases
        self._clock = backend.clock
        self._kept: dict[Hashable, Decision] = {}

    def still_true(self, question: Hashable) -> Decision | None:
        if (decision := self._kept.get(question)) is None:
            return None
        stamps = {key: row.stamp for key, row in self._leases.read([*decision.stamps]).items()}
        if stamps == decision.stamps and decision.token.is_live(self._clock()):
            return decision
        self._kept.pop(question, None)
        return None

    def keep(self, question: Hashable, decision: Decision) -> None:
        if len(self._kept) >= _MAX_DECISIONS:
            self.forget()
        self._kept[question] = decision

    def forget(self) -> None:
        self._kept = {}
