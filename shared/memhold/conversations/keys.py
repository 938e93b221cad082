"""The keys of conversations. They are part of the stored format.

conversation#ID       "head"              its head, keyed by its id alone, since that is all that a request names
conversations#SPACE   "id", id            its details, which lead a listing or a purge to the head
                      "external", id      the conversation that has this id of the caller's
"""

from memhold.storage.space import Space
from memhold.storage.table.base import Key

DETAILS = "id#"


def head_key(conversation_id: str) -> Key:
    return Key(f"conversation#{conversation_id}", "head")


def conversations_partition(space: Space) -> str:
    # Not a `Section`, which an erase empties blindly: that would strand the head of a conversation made just then.
    return space.partition("conversations")


def details_key(space: Space, conversation_id: str) -> Key:
    return Key(conversations_partition(space), DETAILS + conversation_id)


def external_key(space: Space, external_id: str) -> Key:
    return Key(conversations_partition(space), f"external#{external_id}")
