"""After any history of writes, indexing and merges, search agrees with a ranker that reads every live entry."""

import random
from datetime import UTC, datetime

import pytest

from tests.search.brute_force import BruteForce
from tests.search.support import index_holds, manifest, orphans, results, space_of
from tests.support.api import ENTRIES, ok

# The index scores in 32-bit floats.
TOLERANCE = 1e-4
COMMON = ["paint", "painted", "painter", "run", "ran", "the", "yesterday", "café", "cafe", "销售", "user_id", "id"]


def topic(folder, number):
    return f"{folder}{'abcdefghijklmnopqrstuvwxyz'[number // 3]}topic"


class History:
    def __init__(self, rig, seed):
        self.rig, self.api, self.random = rig, rig.api, random.Random(seed)
        self.live = {}
        self.expiries = {}
        self.held_back = []

    def write(self, folder=None, number=None):
        """Neighbours share a rare word, as the turns of a conversation do."""
        folder = folder or self.random.choice(["x", "y", "z"])
        number = self.random.randrange(40) if number is None else number
        path = f"/memories/{folder}/{'turn_' + str(number) if folder != 'z' else topic('n', number)}"
        words = [topic(folder, number), *self.random.choices(COMMON, k=self.random.randrange(3))]
        contents = self.random.choice(["", "Ann: ", "Bob: "]) + " ".join(words) + self.random.choice(["", "?"])
        description = self.random.choice(["", "", *COMMON])
        self.expiries.pop(path, None)
        expiry = {}
        if self.random.random() < 0.1:
            self.expiries[path] = self.rig.clock() // 1000 + 3600
            expiry["expire_time"] = datetime.fromtimestamp(self.expiries[path], UTC).isoformat()
        self.api.save(path, contents, description=description, overwrite=True, **expiry)
        self.live[path] = description, contents

    def delete(self):
        path = self.random.choice(sorted(self.live))
        ok(self.api.delete(ENTRIES, scope="ann", path=path))
        del self.live[path]

    def rename(self):
        path, new_path = self.random.choice(sorted(self.live)), f"/memories/moved/{self.random.randrange(10**6)}"
        ok(self.api.post(f"{ENTRIES}:rename", scope="ann", path=path, new_path=new_path))
        self.live[new_path] = self.live.pop(path)
        if path in self.expiries:
            self.expiries[new_path] = self.expiries.pop(path)

    def index_one_batch(self):
        self.rig.services.search.engine.indexer.flush(space_of(self.rig))

    def deliver_some_records(self):
        self.held_back += self.rig.take_changes()
        assert self.rig.worker.handle(self.random.choices(self.held_back, k=5)) == []

    def let_hours_pass(self):
        self.rig.clock.skip(7200)
        self.live = {path: entry for path, entry in self.live.items() if path not in self.expiries}
        self.expiries = {}
        if self.random.random() < 0.7:
            self.rig.drain()

    def reindex(self):
        self.rig.services.search.engine.rebuilder.reindex(space_of(self.rig))

    def check(self):
        ranker = BruteForce(self.live)
        words = [*COMMON, "ann", "painters", topic("x", self.random.randrange(40)), topic("y", 5)]
        query = self.random.choice(["", "when "]) + " ".join(self.random.sample(words, self.random.randint(1, 3)))
        prefix = self.random.choice(["", "", "/memories/x/turn_1", "/memories/y", "/mem", "/other"])
        top_k = self.random.choice([1, 3, 50])
        expected = {path: score for path, score in ranker.scores(query).items() if path.startswith(prefix)}
        got = results(self.api, query, path_prefix=prefix, top_k=top_k)
        best_scores = sorted(expected.values(), reverse=True)[:top_k]
        assert [result["score"] for result in got] == pytest.approx(best_scores, rel=TOLERANCE)
        for result in got:
            entry = result["memory_entry"]
            assert result["score"] == pytest.approx(expected[entry["path"]], rel=TOLERANCE)
            assert (entry["description"], entry["contents"]) == self.live[entry["path"]]
        return ranker.evidence


@pytest.mark.parametrize("seed", range(5))
def test_results_agree_with_a_brute_force_ranker(rig, api, small_segments, seed):
    history = History(rig, seed)
    for number in range(10 + 6 * seed):
        history.write("x", number)
    steps = {
        history.write: 30,
        history.delete: 5,
        history.rename: 2,
        history.index_one_batch: 6,
        history.deliver_some_records: 4,
        history.let_hours_pass: 1,
        history.reindex: 0.3,
    }
    evidence, most_blocks = 0, 0
    for step in history.random.choices(list(steps), list(steps.values()), k=160):
        step()
        if history.random.random() < 0.5:
            evidence = max(evidence, history.check())
            most_blocks = max([most_blocks, *(info.block_rows for info in manifest(rig).segments)])
    assert evidence > 0 and most_blocks > 1, "the history never reached context or blocks"

    history.let_hours_pass()
    rig.settle()
    history.check()
    assert sum(info.documents for info in manifest(rig).segments) == len(history.live)
    assert not orphans(rig)
    while history.live:
        history.delete()
    rig.settle()
    assert not index_holds(rig, "topic") and not manifest(rig).segments
