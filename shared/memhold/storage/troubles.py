"""What is going wrong in the background, where no caller gets an error. `/health` and the alarms report it."""

from collections import Counter
from enum import Enum

from memhold.deadlines import Deadline

# Whatever has failed is tried again within a minute, so this long without a failure means that all is well.
_SHOWN_SECONDS = 70


class Trouble(Enum):
    """A name is stored, and is a CloudWatch metric. The words are public, so they name no file and no user."""

    EmbeddingFailures = "the embedder fails, so search uses keywords alone"
    FailedRecords = "the indexer fails, so searches grow slower"
    FailedJobs = "background jobs fail, so deleted data may not be purged yet"
    AbandonedJobs = "a background job was given up; the log names it"
    WorkerStuck = "the indexer and the background jobs have stopped, or are far behind"
    NoRoomToScrub = "the disk has too little room to rewrite a file after an erasure"


class Troubles:
    """Those of one process."""

    def __init__(self) -> None:
        self._shown_until: dict[Trouble, Deadline] = {}
        # Since `take_counts` was last called.
        self._counts = Counter[Trouble]()

    def __contains__(self, trouble: Trouble) -> bool:
        return (until := self._shown_until.get(trouble)) is not None and not until.has_passed

    def set(self, trouble: Trouble, is_present: bool = True) -> None:
        self._shown_until[trouble] = Deadline(_SHOWN_SECONDS * is_present)
        self._counts += Counter({trouble: is_present})

    def take_counts(self) -> Counter[Trouble]:
        counts, self._counts = self._counts, Counter()
        return counts
