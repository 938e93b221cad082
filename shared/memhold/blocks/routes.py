from memhold.access.caller import Caller
from memhold.blocks.models import (
    AddedMemory,
    AddMemory,
    DeletedMemories,
    GetMemories,
    ListWorkflows,
    MemoryFilters,
    MemoryPage,
    WorkflowPage,
)
from memhold.blocks.reading import BlockReader
from memhold.blocks.writing import BlockWriter
from memhold.reply import Reply
from memhold.urls import BLOCK_MEMORY
from memhold.web.router import Router

router = Router("block memory")


@router.post(BLOCK_MEMORY, idempotent=True)
def add_block_memory(blocks: BlockWriter, caller: Caller, request: AddMemory) -> Reply[AddedMemory]:
    """Add a message to the history of a conversation and block."""
    return blocks.add(caller, request)


@router.get(BLOCK_MEMORY)
def get_block_memories(blocks: BlockReader, caller: Caller, request: GetMemories) -> Reply[MemoryPage]:
    """Get the records that match every filter given, or with none all of the workflow's."""
    return blocks.get(caller, request)


@router.delete(BLOCK_MEMORY)
def delete_block_memories(blocks: BlockWriter, caller: Caller, request: MemoryFilters) -> DeletedMemories:
    """Delete the records that match every filter given. At least one is required."""
    return blocks.delete(caller, request)


@router.get(f"{BLOCK_MEMORY}/workflows")
def list_workflows(blocks: BlockReader, caller: Caller, request: ListWorkflows) -> WorkflowPage:
    """List the workflows that have records in the bound scope."""
    return blocks.workflows(caller, request)
