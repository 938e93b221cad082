"""The keys of what imports keep. They are part of the stored format.

logs#SPACE       log, "import"            the log's ledger
                 log, "import", number    an import deleted this item, so a later one may bring it back
requests#SPACE   "upload", id, number     a part of an item that is too large for one request
"""

from memhold.storage.keys import log_key
from memhold.storage.space import Section, Space
from memhold.storage.table.base import Key


def ledger_key(space: Space, log_id: str) -> Key:
    return log_key(space, log_id, "import")


def withdrawal_key(space: Space, log_id: str, number: int) -> Key:
    return log_key(space, log_id, f"import#{number}")


def upload_key(space: Space, upload_id: str, number: int | None = None) -> Key:
    """Without `number`, it is the range of all the parts."""
    return Key(space.partition(Section.REQUESTS), f"upload#{upload_id}#{'' if number is None else number}")
