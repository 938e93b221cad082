"""The six tools. Each docstring is the description that a model reads.

A store of None, and a request without a scope, leave both to the binding.
"""

from msgspec.structs import asdict

from memhold.access.caller import Caller
from memhold.backend import Backend
from memhold.entries.models import CreateEntry, DeleteEntry, GetEntry, ListEntries, UpdateEntry
from memhold.entries.reading import EntryReader
from memhold.entries.writing import EntryWriter
from memhold.mcp.models import (
    Deleted,
    FoundMemories,
    FoundMemory,
    ListedMemory,
    ListMemories,
    Memory,
    MemoryPage,
    NameMemory,
    SaveMemory,
    SearchMemory,
    UpdateMemory,
    Written,
)
from memhold.search.models import SearchEntries
from memhold.search.service import SearchService

# Results go into a model's context, so they are smaller than the HTTP API's. Both figures also keep the worst case
# within Lambda's reply, where a result stands twice, as text and as data, and one character can take 28 bytes.
LIST_PAGE = 80
SEARCH_CHARACTERS = 60_000


class MemoryTools:
    def __init__(self, backend: Backend) -> None:
        self._reader = backend.service(EntryReader)
        self._writer = backend.service(EntryWriter)
        self._search = backend.service(SearchService)

    def search_memory(self, caller: Caller, arguments: SearchMemory) -> FoundMemories:
        """Search what is remembered about the user, and return the best matches first, with their text.

        Search before answering anything that may depend on earlier conversations, and before saving, to avoid a
        duplicate. A memory need not hold every word. If nothing is found, try other words, or list_memories.
        """
        room, results = SEARCH_CHARACTERS, []
        for hit in self._search.search(caller, None, SearchEntries(**vars(arguments))).value["results"]:
            found = FoundMemory(**asdict(hit["memory_entry"]), score=hit["score"])
            if len(found.contents or "") > room:
                found.contents, found.contents_omitted = None, True
            room -= len(found.contents or "")
            results.append(found)
        return FoundMemories(results=results)

    def list_memories(self, caller: Caller, arguments: ListMemories) -> MemoryPage:
        """List the user's memories in path order, with their descriptions but without their text.

        If the result has a next_page_token, there are more: pass it as page_token.
        """
        page = self._reader.list(caller, None, ListEntries(**vars(arguments), page_size=LIST_PAGE)).value
        memories = [ListedMemory(**asdict(entry)) for entry in page["entries"]]
        return MemoryPage(memories=memories, next_page_token=page.get("next_page_token"))

    def get_memory(self, caller: Caller, arguments: NameMemory) -> Memory:
        """Read one memory's whole text, by its exact path."""
        return Memory(**asdict(self._reader.get(caller, None, GetEntry(path=arguments.path)).value))

    def save_memory(self, caller: Caller, arguments: SaveMemory) -> Written:
        """Save a new memory: a fact, preference or decision that will matter in later conversations.

        Keep one topic to a memory, under a path that names it, such as /memories/preferences/food.md. This never
        overwrites: to change or add to a memory that exists, call update_memory.
        """
        return Written(**asdict(self._writer.create(caller, None, CreateEntry(**vars(arguments))).value))

    def update_memory(self, caller: Caller, arguments: UpdateMemory) -> Written:
        """Change a memory that exists. Give one of str_replace, insert and replace_all, a description, or both.

        Prefer str_replace to correct a fact and insert to add one, since they keep the rest of the text.
        """
        return Written(**asdict(self._writer.update(caller, None, UpdateEntry(**vars(arguments))).value))

    def delete_memory(self, caller: Caller, arguments: NameMemory) -> Deleted:
        """Delete one memory and its earlier versions, by its exact path. It does not delete folders."""
        self._writer.delete(caller, None, DeleteEntry(path=arguments.path))
        return Deleted(path=arguments.path)
