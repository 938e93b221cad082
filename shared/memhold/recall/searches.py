"""Searching a scope's entries and its messages, and listing them by what the index or their logs hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memhold.conversations.repository import Head
from memhold.entries.reading import EntryReader, Listing
from memhold.entries.records import StoredEntry
from memhold.recall.messages import Message, MessageSource
from memhold.search.asking import Found, Hit, Question, Wanted
from memhold.search.models import Mode
from memhold.search.service import Search
from memhold.search.source import D
from memhold.storage.space import Space
from memhold.storage.table.retry import retry_conflicts
from memhold.tenancy.access import ScopeAccess
from memhold.wire.paging import PageOf

PREVIEW_CHARACTERS = 200
# A turn ends with a message, so one is nearly always among a conversation's last few items.
_PREVIEWED_ITEMS = 4


@dataclass
class Searches:
    search: Search
    entry_reader: EntryReader
    message_source: MessageSource

    def ask(self, text: str, mode: Mode = "hybrid") -> Question:
        return self.search.ask(text, mode)

    def entries(self, space: Space | None, question: Question, wanted: Wanted) -> Found[StoredEntry]:
        return self.search.find(space, question, replace(wanted, keeps=lambda entry: entry.passes(wanted.filter)))

    def messages(self, access: ScopeAccess, question: Question, wanted: Wanted) -> Found[Message]:
        kept, now = access.store.retention, self.search.backend.clock()
        space = access.space.for_messages if access.space and kept.search_conversations else None
        live = replace(wanted, keeps=lambda message: message.owner.log.is_live(kept.conversations, now))
        return self.search.find(space, question, live)

    def loaded(self, space: Space | None, hits: Sequence[Hit[D]]) -> Iterator[Hit[D]]:
        """Load the large contents of one search's hits, lazily. What was deleted meanwhile is left out."""
        if space and hits:
            sources = self.search.sources
            source = sources.messages if isinstance(hits[0].document, Message) else sources.entries
            by_path = {hit.document.path: hit for hit in hits}
            for document in source.with_contents(space, [hit.document for hit in hits]):
                yield by_path[document.path]._replace(document=document)

    def entry_page(self, access: ScopeAccess, listing: Listing) -> PageOf[StoredEntry]:
        """With a filter, the index says which entries are worth reading."""
        among = self.search.select(access.space, listing.filter) if access.space and listing.filter else None
        return self.entry_reader.page(access, listing, among)

    def previews(self, space: Space | None, heads: Sequence[Head]) -> dict[str, str]:
        """Return the opening of each conversation's latest message, by its id."""
        if space is None:
            return {}
        paths = [head.folder.path(number) for head in heads for number in range(head.log.length)[-_PREVIEWED_ITEMS:]]
        found = retry_conflicts(lambda: self.message_source.get_many(space, paths)).values()
        previews: dict[str, str] = {}
        for message in sorted(found, key=lambda message: -message.number):
            if (conversation_id := message.owner.folder.owner[0]) not in previews:
                # A large item may turn out to be a tool's output, and then nothing is loaded.
                for loaded in self.message_source.with_contents(space, [message]):
                    previews[conversation_id] = (loaded.contents or "")[:PREVIEW_CHARACTERS]
        return previews
