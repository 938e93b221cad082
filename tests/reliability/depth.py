"""How much the tests try: a seeded sample in CI, and much more with MEMHOLD_LONG_TESTS=1."""

import os
import random

LONG = bool(os.environ.get("MEMHOLD_LONG_TESTS"))


def depth(*, quick, long):
    return long if LONG else quick


def sample(cases, *, quick, seed):
    """Return all of the cases in the long mode, and otherwise the same few each time."""
    cases = list(cases)
    return cases if LONG or len(cases) <= quick else random.Random(seed).sample(cases, quick)
