"""The one place that makes the services and gives each what it needs. A route names a service by its attribute here."""

from functools import cached_property
from typing import TYPE_CHECKING

from memhold.blocks.reading import BlockReader
from memhold.blocks.repository import BlockRepository
from memhold.blocks.writing import BlockWriter
from memhold.conversations.access import ConversationGate
from memhold.conversations.items import ItemService
from memhold.conversations.repository import ConversationRepository
from memhold.conversations.service import ConversationService
from memhold.entries.reading import EntryReader
from memhold.entries.repository import EntryRepository
from memhold.entries.upkeep import EntryUpkeep
from memhold.entries.writing import EntryWriter
from memhold.recall.messages import MessageSource
from memhold.recall.searches import Searches
from memhold.search.service import Search
from memhold.search.source import Sources
from memhold.storage.backend import Backend
from memhold.storage.commit import Committer
from memhold.storage.health import HealthCheck
from memhold.tenancy.expiry import Expiry
from memhold.tenancy.gate import Gate
from memhold.tenancy.grants import GrantService
from memhold.tenancy.scopes import Scopes
from memhold.tenancy.store_repository import StoreRepository
from memhold.tenancy.stores import StoreService
from memhold.tenancy.token_repository import TokenRepository
from memhold.tenancy.tokens import TokenService

if TYPE_CHECKING:
    from memhold.api.mcp.tools import MemoryTools
    from memhold.recall.service import RecallService
    from memhold.transfer.service import ImportService


class Services:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.committer = committer = Committer(backend)
        self.health = HealthCheck(backend)

        self.gate = Gate(backend)
        self.store_rows = StoreRepository(backend)
        self.stores = StoreService(backend, self.gate, self.store_rows)
        self.scopes = Scopes(backend)
        self.tokens = TokenService(backend, TokenRepository(backend), self.store_rows)
        self.grants = GrantService(backend)

        self.entry_rows = EntryRepository(backend)
        self.entry_reader = EntryReader(backend, self.entry_rows)
        self.entry_writer = EntryWriter(backend, committer, self.scopes, self.entry_rows, self.entry_reader)
        self.entry_upkeep = EntryUpkeep(backend, committer, self.entry_rows, self.store_rows, self.scopes)

        self.conversation_rows = rows = ConversationRepository(backend.table, committer)
        self.conversation_gate = ConversationGate(backend, self.gate, committer, rows)
        self.conversations = ConversationService(backend, committer, self.scopes, self.conversation_gate, rows)
        self.items = ItemService(backend, self.conversation_gate, self.conversations, rows)
        self.conversation_expiry = Expiry(backend, committer, self.store_rows, rows)

        self.block_rows = BlockRepository(backend.table)
        self.block_reader = BlockReader(backend)
        self.block_writer = BlockWriter(backend, committer, self.scopes, self.block_rows)
        self.block_expiry = Expiry(backend, committer, self.store_rows, self.block_rows)

        messages = MessageSource(backend.table, rows, self.store_rows)
        self.search = Search(backend, Sources(self.entry_rows, messages), self.scopes)
        self.searches = Searches(self.search, self.entry_reader, messages)

    # Few Lambda functions use these, so the others do not pay for importing them.

    @cached_property
    def recaller(self) -> "RecallService":
        from memhold.recall.service import RecallService

        return RecallService(self.backend, self.scopes, self.conversation_gate, self.searches)

    @cached_property
    def imports(self) -> "ImportService":
        from memhold.transfer.entry_import import EntryImporter
        from memhold.transfer.service import ImportService

        kinds = (
            EntryImporter(self.backend.table, self.entry_writer, self.entry_rows),
            self.conversation_rows,
            self.block_rows,
        )
        return ImportService(self.backend, self.committer, self.store_rows, self.scopes, *kinds)

    @cached_property
    def memory_tools(self) -> "MemoryTools":
        from memhold.api.mcp.tools import MemoryTools

        return MemoryTools(self.gate, self.entry_reader, self.entry_writer, self.searches, self.recaller)
