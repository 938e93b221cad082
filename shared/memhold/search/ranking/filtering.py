"""Runs a filter on what the index holds, so that no document is read for it."""

from collections.abc import Sequence

import numpy as np

from memhold.search.arrays import Array
from memhold.search.index.segment import UNKNOWN_TIME, Roster
from memhold.search.ranking.corpus import Corpus
from memhold.wire.filters import COMPARISONS, EVENT_TIME, METADATA, Filter, Test, evaluate


def passing(wanted: Filter, corpus: Corpus, rosters: Sequence[Roster]) -> Array:
    """Which documents may pass. One whose time the index does not know has to be read to tell."""
    unknown = np.zeros(len(corpus), bool)

    def by_position(parts: Sequence[Array]) -> Array:
        found = np.zeros(len(corpus) + 1, bool)
        for part, positions in zip(parts, corpus.positions, strict=True):
            found[positions] = part
        return found[:-1]

    def run(test: Test) -> Array:
        if test.field == EVENT_TIME:
            unknown[by_position([roster.times == UNKNOWN_TIME for roster in rosters])] = True
            return by_position([_by_time(test, roster.times) for roster in rosters])
        found = by_position([_by_facets(test, roster) for roster in rosters])
        return found[corpus.headings] if test.field.startswith(METADATA) else found

    passed: Array = evaluate(wanted, run)
    return passed | unknown


def _by_facets(test: Test, roster: Roster) -> Array:
    distinct, numbers = roster.distinct_facets
    passed: Array = np.fromiter(map(test.passes, distinct), bool, len(distinct))[numbers]
    return passed


def _by_time(test: Test, times: Array) -> Array:
    operands = [operand for _, operand in test.operands]
    if test.operator == "$exists":
        return np.ones(len(times), bool)
    passed: Array = np.isin(times, operands) if test.operator == "$in" else COMPARISONS[test.operator](times, *operands)
    return passed
