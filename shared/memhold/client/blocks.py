"""Block memory. Its store and scope come from the token or from `bind`."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from memhold.api.sim.models import AddedMemory, DeletedMemories, MemoryPage, MemoryRecord, WorkflowPage
from memhold.blocks.models import Role
from memhold.client.calls import UNSET, Call, Pages, Unset, given, idempotent, limits
from memhold.client.methods import call, listing
from memhold.wire.urls import BLOCK_MEMORY


def _by_page_token(call: Call[Any], page: MemoryPage | WorkflowPage) -> Call[Any] | None:
    return call.with_query(pageToken=page.next_page_token) if page.next_page_token else None


_identity = attrgetter("conversation_id", "block_id")


class _WholeRecords:
    """Joins the parts of a history that runs over several pages."""

    def __init__(self) -> None:
        self._begun: MemoryRecord | None = None

    def __call__(self, page: MemoryPage) -> Iterator[MemoryRecord]:
        for record in page.memories:
            # A record that was deleted between two pages never goes on, and is left out.
            if self._begun and _identity(self._begun) == _identity(record):
                self._begun.data += record.data
                record.data = self._begun.data
                record.event_times = [*(self._begun.event_times or ()), *(record.event_times or ())]
            self._begun = record if record.partial else None
            if not record.partial:
                yield record


class BlockMethods:
    @call
    def add_block_memory(
        self,
        conversation_id: str,
        role: Role,
        content: str,
        *,
        workflow_id: str | Unset = UNSET,
        block_id: str | Unset = UNSET,
        block_name: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call[MemoryRecord]:
        """Append a message, and return its record with the newest messages."""
        body = limits(workflowId=workflow_id, conversationId=conversation_id, blockId=block_id)
        return Call(
            "POST",
            BLOCK_MEMORY,
            lambda reply: AddedMemory.model_validate_json(reply).memories[0],
            body=body | given(blockName=block_name, role=role, content=content),
            headers=idempotent(idempotency_key),
        )

    @listing
    def get_block_memories(
        self,
        *,
        workflow_id: str | Unset = UNSET,
        conversation_id: str | Unset = UNSET,
        block_id: str | Unset = UNSET,
        block_name: str | Unset = UNSET,
        last_messages: int | None = None,
    ) -> Pages[MemoryRecord]:
        """List a workflow's records that match every filter given, each with its whole history."""
        query = limits(workflowId=workflow_id, conversationId=conversation_id, blockId=block_id, blockName=block_name)
        query |= given(lastMessages=last_messages, timestamps=True)
        return Pages(Call("GET", BLOCK_MEMORY, MemoryPage.model_validate_json, query), _WholeRecords(), _by_page_token)

    @call
    def delete_block_memories(
        self,
        *,
        workflow_id: str | Unset = UNSET,
        conversation_id: str | Unset = UNSET,
        block_id: str | Unset = UNSET,
        block_name: str | Unset = UNSET,
    ) -> Call[int]:
        """Delete a workflow's records that match every filter given, of which there must be one, and count them."""
        query = limits(workflowId=workflow_id, conversationId=conversation_id, blockId=block_id, blockName=block_name)
        return Call(
            "DELETE", BLOCK_MEMORY, lambda reply: DeletedMemories.model_validate_json(reply).deleted_count, query
        )

    @listing
    def list_workflows(self) -> Pages[str]:
        """List the workflows that hold block memory in the bound scope."""
        first = Call("GET", f"{BLOCK_MEMORY}/workflows", WorkflowPage.model_validate_json)
        return Pages(first, lambda page: (workflow.workflow_id for workflow in page.workflows), _by_page_token)
