"""The tools. Each docstring is the description that a model reads."""

import json
from dataclasses import dataclass
from typing import Any

from memhold.api.mcp import models
from memhold.entries.models import EntryTarget, EntryUpdate, NewEntry
from memhold.entries.reading import EntryReader, Listing
from memhold.entries.records import StoredEntry
from memhold.entries.writing import EntryWriter
from memhold.recall.models import RecallRequest
from memhold.recall.searches import Searches
from memhold.recall.service import RecallService, origin_of
from memhold.search.asking import Wanted
from memhold.search.models import EXCERPT_CHARACTERS, result_count
from memhold.tenancy.access import ScopeAccess
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Caller
from memhold.tenancy.privileges import Privilege
from memhold.wire.fields import Model, from_ms
from memhold.wire.filters import parse_filter
from memhold.wire.paging import json_cost

# Results go into a model's context, so they are smaller than the HTTP API's. The second figure also keeps a
# search within Lambda's reply, where a result stands twice, as text and as data, and one character can take 28 bytes.
LIST_PAGE = 80
SEARCH_CHARACTERS = 60_000


@dataclass(eq=False)
class MemoryTools:
    gate: Gate
    reader: EntryReader
    writer: EntryWriter
    searches: Searches
    recaller: RecallService

    def recall(self, caller: Caller, arguments: models.Recall) -> models.Context:
        """Get what is known that bears on the user's message: memories and past conversations, dated, oldest first.

        Call this first, before answering anything that may depend on earlier conversations.
        """
        request = RecallRequest(**_given(arguments))
        access = self.gate.open_scope(caller, None, None, Privilege.READ, with_shared=True)
        return models.Context(context=self.recaller.recall(access, request).context)

    def search_memory(self, caller: Caller, arguments: models.SearchMemory) -> models.FoundMemories:
        """Search what is remembered about the user, and return the best matches first, with their text.

        Search for more than recall gave, and before saving, to avoid a duplicate. A memory need not hold every word.
        If nothing is found, try other words, or list_memories.
        """
        access = self._open(caller, Privilege.READ)
        wanted = Wanted(result_count(arguments.top_k), arguments.path_prefix or "", parse_filter(arguments.filter))
        hits = self.searches.entries(access.space, self.searches.ask(arguments.query), wanted).hits
        room, results = SEARCH_CHARACTERS, []
        for entry, score, _ in self.searches.loaded(access.space, hits):
            metadata = json.dumps(entry.metadata, ensure_ascii=False) if entry.metadata else ""
            fits = (size := len(entry.contents or "") + len(metadata)) <= room
            text: dict[str, Any] = (
                {"contents": entry.contents} if fits else {"contents_omitted": True, "metadata": None}
            )
            results.append(models.FoundMemory(**vars(_listed(entry)) | text, score=score))
            room -= size * fits
        return models.FoundMemories(results=results)

    def search_conversations(self, caller: Caller, arguments: models.SearchConversations) -> models.FoundMessages:
        """Search what the user and the assistant said in past conversations, and return the best passages first."""
        access = self._open(caller, Privilege.READ)
        question = self.searches.ask(arguments.query)
        wanted = Wanted(result_count(arguments.top_k), filter=parse_filter(arguments.filter))
        hits = self.searches.messages(access, question, wanted).hits
        results = [
            models.FoundMessage(
                **vars(origin_of(message)),
                event_time=from_ms(message.event_ms),
                excerpt=question.excerpt(message.contents or "", EXCERPT_CHARACTERS),
                relevance=relevance,
            )
            for message, _, relevance in self.searches.loaded(access.space, hits)
        ]
        return models.FoundMessages(results=results)

    def list_memories(self, caller: Caller, arguments: models.ListMemories) -> models.MemoryPage:
        """List the user's memories in path order, with their descriptions but without their text.

        If the result has a next_page_token, there are more: pass it as page_token.
        """
        prefix, wanted = arguments.path_prefix or "", parse_filter(arguments.filter)
        listing = Listing(prefix, LIST_PAGE, arguments.page_token, cost=_listing_cost, filter=wanted)
        page, token = self.searches.entry_page(self._open(caller, Privilege.READ), listing)
        return models.MemoryPage(memories=[_listed(entry) for entry in page], next_page_token=token)

    def get_memory(self, caller: Caller, arguments: models.NameMemory) -> models.Memory:
        """Read one memory's whole text, by its exact path."""
        entry = self.reader.get(self._open(caller, Privilege.READ), arguments.path)
        return models.Memory(**vars(_listed(entry)), contents=entry.contents or "")

    def save_memory(self, caller: Caller, arguments: models.SaveMemory) -> models.Written:
        """Save a new memory: a fact, preference or decision that will matter in later conversations.

        Keep one topic to a memory, under a path that names it, such as /memories/preferences/food.md. This never
        overwrites: to change or add to a memory that exists, call update_memory.
        """
        entry = self.writer.create(self._open(caller, Privilege.WRITE), NewEntry(**_given(arguments)))
        return models.Written(path=entry.path, version=entry.version)

    def update_memory(self, caller: Caller, arguments: models.UpdateMemory) -> models.Written:
        """Change a memory that exists. Give one of str_replace, insert and replace_all, other fields, or both.

        Prefer str_replace to correct a fact and insert to add one, since they keep the rest of the text.
        """
        update = EntryUpdate(**_given(arguments))
        entry = self.writer.update(self._open(caller, *update.needs), update)
        return models.Written(path=entry.path, version=entry.version)

    def delete_memory(self, caller: Caller, arguments: models.NameMemory) -> models.Deleted:
        """Delete one memory and its earlier versions, by its exact path. It does not delete folders."""
        self.writer.delete(self._open(caller, Privilege.WRITE), EntryTarget(path=arguments.path))
        return models.Deleted(path=arguments.path)

    def _open(self, caller: Caller, *needs: Privilege) -> ScopeAccess:
        """The store and the scope come from the binding alone."""
        return self.gate.open_scope(caller, None, None, *needs)


def _given(arguments: Model) -> dict[str, Any]:
    """Null stands for an argument left out. Passed on, it would clear a time."""
    return {name: value for name, value in arguments if value is not None}


def _listed(entry: StoredEntry) -> models.ListedMemory:
    return models.ListedMemory(
        path=entry.path,
        description=entry.description,
        version=entry.version,
        update_time=from_ms(entry.updated_at),
        event_time=from_ms(entry.event_ms),
        metadata=entry.metadata or None,
        pinned=entry.pinned or None,
    )


def _listing_cost(entry: StoredEntry) -> int:
    """Return the bytes that the entry takes of Lambda's reply, as text and as data."""
    text = _listed(entry).to_json().decode()
    return json_cost(json.dumps([text, json.loads(text)]).encode())
