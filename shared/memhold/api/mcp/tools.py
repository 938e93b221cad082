"""The six tools. Each docstring is the description that a model reads."""

from dataclasses import dataclass
from typing import Any

from memhold.api.mcp import models
from memhold.entries.models import EntryTarget, EntryUpdate, NewEntry
from memhold.entries.reading import EntryReader, Listing
from memhold.entries.records import StoredEntry
from memhold.entries.writing import EntryWriter
from memhold.recall.searches import Searches
from memhold.search.asking import Wanted
from memhold.search.models import DEFAULT_TOP_K, MAX_TOP_K
from memhold.tenancy.access import ScopeAccess
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Caller
from memhold.tenancy.privileges import Privilege
from memhold.wire.fields import from_ms
from memhold.wire.paging import page_size

# Results go into a model's context, so they are smaller than the HTTP API's. Both figures also keep the worst case
# within Lambda's reply, where a result stands twice, as text and as data, and one character can take 28 bytes.
LIST_PAGE = 80
SEARCH_CHARACTERS = 60_000


@dataclass(eq=False)
class MemoryTools:
    gate: Gate
    reader: EntryReader
    writer: EntryWriter
    searches: Searches

    def search_memory(self, caller: Caller, arguments: models.SearchMemory) -> models.FoundMemories:
        """Search what is remembered about the user, and return the best matches first, with their text.

        Search before answering anything that may depend on earlier conversations, and before saving, to avoid a
        duplicate. A memory need not hold every word. If nothing is found, try other words, or list_memories.
        """
        access = self._open(caller, Privilege.READ)
        wanted = Wanted(page_size(arguments.top_k, default=DEFAULT_TOP_K, cap=MAX_TOP_K), arguments.path_prefix or "")
        hits = self.searches.entries(access.space, self.searches.ask(arguments.query), wanted).hits
        room, results, scores = SEARCH_CHARACTERS, [], {entry.path: score for entry, score, _ in hits}
        for entry in self.searches.loaded_entries(access.space, [hit.document for hit in hits]):
            fits = (size := len(entry.contents or "")) <= room
            text: dict[str, Any] = {"contents": entry.contents} if fits else {"contents_omitted": True}
            results.append(models.FoundMemory(**vars(_listed(entry)), **text, score=scores[entry.path]))
            room -= size * fits
        return models.FoundMemories(results=results)

    def list_memories(self, caller: Caller, arguments: models.ListMemories) -> models.MemoryPage:
        """List the user's memories in path order, with their descriptions but without their text.

        If the result has a next_page_token, there are more: pass it as page_token.
        """
        listing = Listing(arguments.path_prefix or "", LIST_PAGE, arguments.page_token)
        page, token = self.reader.page(self._open(caller, Privilege.READ), listing)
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
        entry = self.writer.create(self._open(caller, Privilege.WRITE), NewEntry(**vars(arguments)))
        return models.Written(path=entry.path, version=entry.version)

    def update_memory(self, caller: Caller, arguments: models.UpdateMemory) -> models.Written:
        """Change a memory that exists. Give one of str_replace, insert and replace_all, a description, or both.

        Prefer str_replace to correct a fact and insert to add one, since they keep the rest of the text.
        """
        update = EntryUpdate(**vars(arguments))
        entry = self.writer.update(self._open(caller, *update.needs), update)
        return models.Written(path=entry.path, version=entry.version)

    def delete_memory(self, caller: Caller, arguments: models.NameMemory) -> models.Deleted:
        """Delete one memory and its earlier versions, by its exact path. It does not delete folders."""
        self.writer.delete(self._open(caller, Privilege.WRITE), EntryTarget(path=arguments.path))
        return models.Deleted(path=arguments.path)

    def _open(self, caller: Caller, *needs: Privilege) -> ScopeAccess:
        """The store and the scope come from the binding alone."""
        return self.gate.open_scope(caller, None, None, *needs)


def _listed(entry: StoredEntry) -> models.ListedMemory:
    updated = from_ms(entry.updated_at)
    return models.ListedMemory(
        path=entry.path, description=entry.description, version=entry.version, update_time=updated
    )
