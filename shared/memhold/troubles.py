"""What is going wrong in the background, where no caller gets an error. `/health` and the alarms report it."""

from collections import Counter
from enum import Enum


class Trouble(Enum):
    """A name is stored, and is a CloudWatch metric. The words are public, so they name no file and no user."""

    EmbeddingFailures = "the embedder fails, so search uses keywords alone"
    FailedRecords = "the indexer fails, so searches grow slower"
    FailedJobs = "background jobs fail, so deleted data may not be purged yet"
    WorkerStuck = "the indexer and the background jobs have stopped, or are far behind"
    NoRoomToScrub = "the disk has too little room to rewrite a file after an erasure"


class Troubles:
    """Those of one process."""

    def __init__(self) -> None:
        self.current: set[Trouble] = set()
        # Since `take_counts` was last called.
        self._counts = Counter[Trouble]()

    def set(self, trouble: Trouble, is_present: bool) -> None:
        if is_present:
            self.current.add(trouble)
            self._counts[trouble] += 1
        else:
            self.current.discard(trouble)

    def take_counts(self) -> Counter[Trouble]:
        counts, self._counts = self._counts, Counter()
        return counts
