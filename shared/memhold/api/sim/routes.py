"""The routes of block memory."""

from typing import Literal, Self

import msgspec

from memhold.api.http.errors import ErrorForm
from memhold.api.http.reply import Reply
from memhold.api.http.router import Dialect, Router
from memhold.api.sim import models
from memhold.api.sim.access import open_blocks
from memhold.blocks.finding import Filter
from memhold.blocks.keys import RecordId
from memhold.blocks.reading import BlockReader, ShownRecord
from memhold.blocks.writing import BlockWriter, memories
from memhold.errors import InvalidParameter, MemholdError
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Caller
from memhold.tenancy.privileges import Privilege
from memhold.tenancy.stores import StoreService
from memhold.wire.fields import from_ms
from memhold.wire.paging import json_cost
from memhold.wire.urls import BLOCK_MEMORY


class BlockError(ErrorForm):
    success: Literal[False] = False
    error: str
    message: str

    @classmethod
    def of(cls, error: MemholdError, kind: str) -> Self:
        return cls(error=error.message, message=error.message)


router = Router("block memory", Dialect(error_model=BlockError, root=BLOCK_MEMORY))


@router.post(BLOCK_MEMORY, idempotent=True)
def add_block_memory(
    gate: Gate, caller: Caller, request: models.AddMemory, stores: StoreService, block_writer: BlockWriter
) -> Reply[models.AddedMemory]:
    """Add a message to the history of a conversation and block."""
    if request.conversation is None:
        raise InvalidParameter("conversationId", "is required, unless the older id is given")
    access = open_blocks(gate, caller, request.workflow, Privilege.WRITE, stores)
    record_id = RecordId(request.workflow, request.conversation, request.block_id or models.DEFAULT_BLOCK)
    record = block_writer.add(access, record_id, request.role, request.content, request.block_name)
    return Reply({"success": True, "memories": [_fields(record)]})


@router.get(BLOCK_MEMORY)
def get_block_memories(
    gate: Gate, caller: Caller, request: models.GetMemories, block_reader: BlockReader
) -> Reply[models.MemoryPage]:
    """Get the records that match every filter given, or with none all of the workflow's."""

    def cost(record: ShownRecord) -> int:
        return json_cost(msgspec.json.encode(_fields(record, request.timestamps))) + 1

    access = open_blocks(gate, caller, request.workflow, Privilege.READ)
    page, token = block_reader.page(access, _filter(request), request.last_messages, request.page_token, cost)
    message = f"Found {memories(len(page))}" + ("; send nextPageToken as pageToken for more" if token else "")
    reply = {"success": True, "memories": [_fields(record, request.timestamps) for record in page], "message": message}
    return Reply(reply | ({"nextPageToken": token} if token else {}))


@router.delete(BLOCK_MEMORY)
def delete_block_memories(
    gate: Gate, caller: Caller, request: models.MemoryFilters, block_writer: BlockWriter
) -> models.DeletedMemories:
    """Delete the records that match every filter given. At least one is required."""
    if (wanted := _filter(request)) == Filter(request.workflow):
        raise InvalidParameter("conversationId, id, blockId or blockName", "is required: a delete needs a filter")
    count = block_writer.delete(open_blocks(gate, caller, request.workflow, Privilege.WRITE), wanted)
    return models.DeletedMemories(message=f"Deleted {memories(count)}", deleted_count=count)


@router.get(f"{BLOCK_MEMORY}/workflows")
def list_workflows(
    gate: Gate, caller: Caller, request: models.ListWorkflows, block_reader: BlockReader
) -> models.WorkflowPage:
    """List the workflows that have records in the bound scope."""
    page, token = block_reader.workflows(open_blocks(gate, caller, None, Privilege.READ), request.page_token)
    return models.WorkflowPage(
        workflows=[models.Workflow(workflow_id=workflow) for workflow in page], next_page_token=token
    )


def _filter(request: models.MemoryFilters) -> Filter:
    return Filter(request.workflow, request.conversation, request.block_id, request.block_name)


def _fields(record: ShownRecord, timestamps: bool = False) -> dict[str, object]:
    """Return what the model `MemoryRecord` describes."""
    times = {"createTime": record.log.created_at, "updateTime": record.log.written_at} if timestamps else {}
    return {
        "key": f"{record.id.conversation}:{record.id.block}",
        "conversationId": record.id.conversation,
        "blockId": record.id.block,
        **({"blockName": record.block_name} if record.block_name else {}),
        "data": record.messages,
        "messageCount": record.message_count,
        **{name: from_ms(ms) for name, ms in times.items()},
        **({"eventTimes": [*map(from_ms, record.times)]} if timestamps else {}),
        **({"partial": True} if record.is_partial else {}),
    }
