"""The worker's part: expiring conversations, and purging those of an erased scope."""

from itertools import islice

from memhold.backend import Backend
from memhold.conversations.repository import ConversationRepository, ExpireConversation, UnpackItems
from memhold.deadlines import Deadline
from memhold.itemlog.expiry import Expiry
from memhold.jobs.queue import Job, JobQueue
from memhold.scopes.space import Space
from memhold.table.retry import retry_conflicts

_PER_STEP = 100


class RetainConversations(Job, frozen=True, tag="retain-conversations"):
    """Hold each of a scope's conversations to the store's current TTL."""

    space: Space
    after: str | None = None


def expire_conversation(backend: Backend, job: ExpireConversation, deadline: Deadline) -> None:
    conversations = backend.service(ConversationRepository)

    def attempt() -> None:
        head = conversations.find(job.conversation_id)
        if head and backend.service(Expiry).review(head.store_name, head.space, head.log, job):
            conversations.delete(head)

    retry_conflicts(attempt)


def unpack_items(backend: Backend, job: UnpackItems, deadline: Deadline) -> None:
    conversations = backend.service(ConversationRepository)
    retry_conflicts(lambda: (head := conversations.find(job.conversation_id)) and conversations.unpacked(head))


def retain_conversations(backend: Backend, job: RetainConversations, deadline: Deadline) -> RetainConversations | None:
    walk = backend.service(ConversationRepository).walk(job.space, after=job.after, batch=_PER_STEP)
    ids = [head.id for head, _ in islice(walk, _PER_STEP)]
    for conversation_id in ids:
        expire_conversation(backend, ExpireConversation(conversation_id), deadline)
    return RetainConversations(job.space, ids[-1]) if len(ids) == _PER_STEP else None


def repair_conversations(backend: Backend, space: Space) -> None:
    """A timer whose stream record was lost has started nothing."""
    backend.table.write_many(put=[backend.service(JobQueue).put(RetainConversations(space)).row])


def purge_conversations(backend: Backend, space: Space, deadline: Deadline) -> None:
    conversations = backend.service(ConversationRepository)
    while retry_conflicts(lambda: conversations.purge_some(space)):
        deadline.check()
