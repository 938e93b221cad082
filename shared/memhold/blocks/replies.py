"""A record as a reply shows it."""

from collections.abc import Sequence

import msgspec

from memhold.blocks.records import RecordId


def record_fields(
    record_id: RecordId, block_name: str | None, message_count: int, data: Sequence[msgspec.Raw] = ()
) -> dict[str, object]:
    """Return the fields of a `MemoryRecord`, for a `Reply`."""
    return {
        "key": f"{record_id.conversation}:{record_id.block}",
        "conversationId": record_id.conversation,
        "blockId": record_id.block,
        **({"blockName": block_name} if block_name else {}),
        "data": data,
        "messageCount": message_count,
    }


def memories(count: int) -> str:
    return "1 memory" if count == 1 else f"{count} memories"
