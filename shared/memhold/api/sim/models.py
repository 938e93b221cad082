"""Requests and replies about block memory, in Sim's forms. On the wire their fields are in camel case."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator
from pydantic.alias_generators import to_camel

from memhold.blocks.models import Content, Role
from memhold.errors import InvalidParameter
from memhold.wire.fields import Count, Flag, Id, Model, StrictModel

DEFAULT_WORKFLOW = "default"
DEFAULT_BLOCK = "default"

_MISDIRECTING = {"scope": "send the X-Memory-Scope header, or use a bound token", "workflow_id": "send workflowId"}


class _Target(Model, alias_generator=to_camel):
    """Takes the wire's names alone, so make one with `model_validate({"conversationId": ...})`."""

    workflow_id: Id | None = Field(None, description=f"`{DEFAULT_WORKFLOW}` by default.")
    conversation_id: Id | None = None
    id: Id | None = Field(None, description="The older name of `conversationId`, which wins over it.")
    block_id: Id | None = None
    block_name: Id | None = None

    @property
    def workflow(self) -> str:
        return self.workflow_id or DEFAULT_WORKFLOW

    @property
    def conversation(self) -> str | None:
        return self.conversation_id or self.id


class AddMemory(_Target):
    role: Role
    content: Content

    @model_validator(mode="before")
    @classmethod
    def _not_misdirected(cls, body: Any) -> Any:
        """Other unknown fields are ignored. Ignoring these would put a user's message among everybody's."""
        for field, advice in _MISDIRECTING.items():
            if isinstance(body, dict) and body.get(field) is not None:
                raise InvalidParameter(field, f"is not a field of block memory: {advice}")
        return body


class MemoryFilters(_Target, StrictModel):
    @field_validator("workflow_id", "conversation_id", "id", "block_id", "block_name", mode="before")
    @classmethod
    def _not_null(cls, value: Any) -> Any:
        """A user id that came out as null would otherwise get or delete every user's records."""
        if value is None:
            raise ValueError("must not be null: leave it out if it is not meant as a filter")
        return value


class GetMemories(MemoryFilters):
    last_messages: Count | None = Field(None, description="Return the first system message and this many others.")
    timestamps: Flag = Field(False, description="Add `createTime`, `updateTime` and `eventTimes` to each record.")
    page_token: str | None = None


class ListWorkflows(Model, alias_generator=to_camel):
    page_token: str | None = None


class _Reply(Model, alias_generator=to_camel, validate_by_name=True):
    pass


class Message(_Reply):
    role: Role
    content: str


class MemoryRecord(_Reply):
    key: str = Field(description="`conversationId:blockId`, for display only.")
    conversation_id: str
    block_id: str
    block_name: str | None = Field(None, description="Left out for a caller who may not read, and did not send it.")
    data: list[Message]
    message_count: int = Field(description="Of the whole history.")
    partial: bool | None = Field(None, description="True if the history goes on in the next page.")
    create_time: datetime | None = None
    update_time: datetime | None = None
    event_times: list[datetime] | None = Field(None, description="When each message of `data` was said.")


class AddedMemory(_Reply):
    success: Literal[True] = True
    memories: list[MemoryRecord]


class MemoryPage(_Reply):
    success: Literal[True] = True
    memories: list[MemoryRecord]
    message: str
    next_page_token: str | None = None


class DeletedMemories(_Reply):
    success: Literal[True] = True
    message: str
    deleted_count: int


class Workflow(_Reply):
    workflow_id: str


class WorkflowPage(_Reply):
    success: Literal[True] = True
    workflows: list[Workflow]
    next_page_token: str | None = None
