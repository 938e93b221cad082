"""The commit point, when a write has to be attempted more than once."""

from memhold.storage.blobs import read_blobs
from memhold.storage.commit import Committer
from memhold.storage.space import Space
from memhold.storage.table.base import Check, Key, Put, Row
from tests.support.meter import metered

SPACE = Space("store", "ann", "generation")


def test_blobs_are_sent_once_and_those_of_a_lost_attempt_are_dropped(rig):
    (backend, usage), attempts = metered(rig.backend), []

    def write(commit):
        attempts.append([commit.store("owner", body * 50_000) for body in (b"same", b"same", b"%4d" % len(attempts))])
        commit.add(Put(Row(Key("p", "s"), b"x")) if commit.is_retry else Check(Key("p", "s"), "another stamp"))

    Committer(backend).run(SPACE, write)
    rig.settle()
    first, second = attempts
    assert first[:2] == second[:2] and first[0] != first[1]
    assert set(read_blobs(backend.table, SPACE, [*first, *second])) == set(second)
    assert usage.write_units < 4.2 * 200_000 / 1024
