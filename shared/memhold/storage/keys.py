"""The keys of the rows that every kind of memory has. They are part of the stored format.

blobs#SPACE      owner, time.random, offset   a chunk of a large body
pending#SPACE    time, random                 a marker: one write that the search index has not covered
pending#SPACE~m  time, random                 the same, for the index of messages
requests#SPACE   hash                         a receipt for an Idempotency-Key
logs#SPACE       log, "n", number             an item, or the stub of a deleted one. Numbers have no gaps
                 log, "i", item id            the number of the item with that id, unless the id holds it
                 log, "timer"                 fires when the log is due to expire
jobs#SHARD       due time, name               a job
health           trouble                      a note of something that is going wrong
"""

from memhold.storage.space import Section, Space
from memhold.storage.table.base import Key, new_id
from memhold.storage.table.shards import sharded_key

# A partition, and the start of some sort keys in it.
Range = tuple[str, str]

JOBS, HEALTH = "jobs", "health"
# Writes to these wake the worker. template.yaml's event filters name the same.
WATCHED_PARTITIONS = (f"{Section.PENDING}#", f"{JOBS}#")
HEALTH_PROBE = Key(HEALTH, "probe")
# In a backup that has not been served yet. An index that is found beside it belongs to other data.
FRESH_COPY = Key("backup", "fresh")
_TIME_DIGITS = 15


def is_in(key: Key, section: Section) -> bool:
    return key.partition.startswith(f"{section}#")


def space_of(key: Key) -> Space:
    """For a key in any section."""
    return Space.from_id(key.partition.partition("#")[2])


def sections(space: Space) -> list[str]:
    return [space.partition(section) for section in Section]


def chunk_key(space: Space, blob_name: str, offset: int) -> Key:
    return Key(space.partition(Section.BLOBS), f"{blob_name}#{offset:08}")


def blob_range(space: Space, owner_or_name: str = "") -> Range:
    """Return the chunks of one blob, of all of an owner's, or of the whole space."""
    return space.partition(Section.BLOBS), owner_or_name and f"{owner_or_name}#"


def chunk_origin(key: Key) -> tuple[str, int]:
    """Return the owner of a chunk's blob, and when it was written."""
    owner, name, _ = key.sort.rsplit("#", 2)
    return owner, int(name.partition(".")[0])


def markers_partition(space: Space) -> str:
    return space.partition(Section.PENDING)


def new_marker_key(space: Space, now_ms: int) -> Key:
    return Key(markers_partition(space), f"{now_ms:0{_TIME_DIGITS}}#{new_id()}")


def marked_space(key: Key) -> Space | None:
    """Return the space, if this is a marker's key."""
    return space_of(key) if is_in(key, Section.PENDING) else None


def job_key(due_ms: int, name: str | None = None) -> Key:
    return sharded_key(JOBS, f"{due_ms:0{_TIME_DIGITS}}#{name or new_id()}")


def is_job(key: Key) -> bool:
    return key.partition.startswith(f"{JOBS}#")


def time_of(key: Key) -> int:
    """Return when a marker was written, or when a job is due."""
    return int(key.sort[:_TIME_DIGITS])


def receipt_key(space: Space, digest: bytes) -> Key:
    return Key(space.partition(Section.REQUESTS), digest.hex())


def trouble_key(name: str) -> Key:
    return Key(HEALTH, name)


def log_key(space: Space, log_id: str, rest: str = "") -> Key:
    """Without `rest`, it is the range of all of the log's rows."""
    return Key(space.partition(Section.LOGS), f"{log_id}#{rest}")


def item_key(space: Space, log_id: str, number: int | None = None) -> Key:
    """Without `number`, it is the range of the log's items."""
    return log_key(space, log_id, "n#" if number is None else f"n#{number:012}")


def place_key(space: Space, log_id: str, item_id: str) -> Key:
    return log_key(space, log_id, f"i#{item_id}")


def timer_key(space: Space, log_id: str) -> Key:
    return log_key(space, log_id, "timer")


def is_timer(key: Key) -> bool:
    return is_in(key, Section.LOGS) and key.sort.partition("#")[2] == "timer"
