"""What each feature asks of the worker."""

from collections.abc import Callable

from memhold.access.token_repository import DropTokens, drop_tokens
from memhold.backend import Backend
from memhold.blocks import jobs as blocks
from memhold.blocks.repository import ExpireRecord
from memhold.conversations import jobs as conversations
from memhold.conversations.repository import ExpireConversation, UnpackItems
from memhold.deadlines import Deadline
from memhold.entries import history
from memhold.entries.repair import repair_entries
from memhold.jobs.purge import DropRows, PurgeRows, drop_rows
from memhold.jobs.queue import Job
from memhold.jobs.runner import Handler
from memhold.scopes.space import Section, Space
from memhold.search import jobs as search_jobs
from memhold.search import work as search

SpaceWork = Callable[[Backend, Space, Deadline], object]

JOB_HANDLERS: dict[type[Job], Handler] = {
    DropRows: drop_rows,
    PurgeRows: drop_rows,
    DropTokens: drop_tokens,
    history.DropVersions: history.drop_versions,
    history.RetainHistory: history.retain_history,
    UnpackItems: conversations.unpack_items,
    ExpireConversation: conversations.expire_conversation,
    conversations.RetainConversations: conversations.retain_conversations,
    ExpireRecord: blocks.expire_record,
    blocks.RetainRecords: blocks.retain_records,
    search_jobs.IndexBacklog: search.index_backlog,
    search_jobs.TidyIndex: search.tidy_index,
    search_jobs.ResetIndex: search.reset_index,
    search_jobs.EmbedMissing: search.embed_missing,
}

# Run when a space has new pending markers.
ON_PENDING: list[SpaceWork] = [search.index_pending]

# Run when a space is purged, before its own partitions are emptied, to remove the rows that it has elsewhere.
ON_PURGE: list[SpaceWork] = [search.purge_index, conversations.purge_conversations]

# Given a store's name and one of its spaces, make the job that applies the store's new retention there.
ON_RETENTION_CHANGE: list[Callable[[str, Space], Job]] = [
    history.RetainHistory,
    lambda name, space: history.RetainHistory(name, space, section=Section.TRASH),
    lambda _, space: conversations.RetainConversations(space),
    lambda _, space: blocks.RetainRecords(space),
]

# Run for every space by `memhold reindex`, to do what lost stream records left undone.
ON_REPAIR: list[Callable[[Backend, Space], object]] = [
    repair_entries,
    conversations.repair_conversations,
    blocks.repair_records,
]
