"""Which of a log's items are searched, and the paths that the index knows them by.

A log is a folder, named by its owner's ids and its own. Its item 0 is `FOLDER/1`. `FOLDER/0` is its heading, which
holds the conversation's metadata once for all of its messages.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from msgspec.structs import replace

from memhold.storage.backend import Backend
from memhold.storage.itemlog.records import Log
from memhold.storage.jobs.queue import Job
from memhold.storage.markers import Touched, marker_rows
from memhold.storage.space import Space

HEADING = -1
# No id holds a control character.
_SEPARATOR = "\x1f"
_FORGOTTEN_PER_STEP = 5000


class Folder(NamedTuple):
    # A conversation's id, or the three of a block record.
    owner: tuple[str, ...]
    log_id: str

    @classmethod
    def of(cls, log: Log, *owner: str) -> Self:
        return cls(owner, log.id)

    @property
    def prefix(self) -> str:
        return f"{_SEPARATOR.join([*self.owner, self.log_id])}/"

    def path(self, number: int) -> str:
        return f"{self.prefix}{number + 1}"

    def stamp(self, number: int) -> str:
        """An item never changes, and no other takes its number."""
        return f"{self.log_id}{number}"

    def added(self, number: int) -> Touched:
        return Touched(self.path(number), self.stamp(number), None)

    def removed(self, number: int) -> Touched:
        return Touched(self.path(number), None, self.stamp(number), erases=True)


def locate(path: str) -> tuple[Folder, int]:
    folder, _, name = path.rpartition("/")
    *owner, log_id = folder.split(_SEPARATOR)
    return Folder(tuple(owner), log_id), int(name) - 1


def said_in(item: Any) -> str:
    """Return what a person or the assistant says in an item. Instructions, tool output and reasoning give ""."""
    if item.get("type", "message") != "message" or item.get("role") not in ("user", "assistant"):
        return ""
    content = item.get("content")
    parts = [content] if isinstance(content, str) else [part.get("text") or part.get("refusal") for part in content]
    return "\n".join(part for part in parts if isinstance(part, str)).strip()


class ForgetMessages(Job, frozen=True, tag="forget-messages"):
    """Take deleted logs out of the index. A long one has more paths than its delete's own marker could hold."""

    names_erased = True
    space: Space
    # Each with how many of its numbers are left.
    logs: Sequence[tuple[Folder, int]]


def forget_some(backend: Backend, job: ForgetMessages) -> ForgetMessages | None:
    """Return what is left to do."""
    logs, touched = list(job.logs), list[Touched]()
    while logs and len(touched) < _FORGOTTEN_PER_STEP:
        folder, length = logs.pop()
        left = max(length - _FORGOTTEN_PER_STEP, 0)
        touched += map(folder.removed, range(left, length))
        logs += [(folder, left)] if left else []
    backend.table.write_many(put=marker_rows(job.space.for_messages, touched, backend.clock()))
    return replace(job, logs=logs) if logs else None
