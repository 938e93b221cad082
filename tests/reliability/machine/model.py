"""What the API should hold, as plain dictionaries. It knows nothing of rows, indexes or jobs. Times are in ms."""

from collections import defaultdict
from dataclasses import dataclass, field

_DAY_MS = 86_400_000


@dataclass(eq=False)
class Entry:
    contents: str
    expires_at: int | None = None
    version: int = 1
    # For each earlier version: its contents, and when it was replaced.
    earlier: dict = field(default_factory=dict)

    def rewrite(self, contents, now):
        self.earlier[self.version] = self.contents, now
        self.contents, self.version = contents, self.version + 1

    def is_live(self, now):
        return self.expires_at is None or self.expires_at > now

    def versions(self):
        return {number: text for number, (text, _) in self.earlier.items()} | {self.version: self.contents}


@dataclass
class History:
    """A conversation, or a block record. `texts` is in order, and keyed by item id or by position."""

    written_at: int
    texts: dict = field(default_factory=dict)
    metadata: dict = field(default_factory=dict)


@dataclass
class Scope:
    entries: dict = field(default_factory=dict)
    conversations: dict = field(default_factory=dict)
    records: dict = field(default_factory=dict)
    # Each deleted entry's path, itself and its time of deletion, oldest first.
    trash: list = field(default_factory=list)
    # The entry that last left each path, and its version then.
    departed: dict = field(default_factory=dict)

    def arrive(self, path, entry, now=None):
        """An entry takes a version that no other has had at the path. `now` is for one that is not new."""
        last, version = self.departed.get(path, (None, 0))
        if entry.version <= version and not (last is entry and entry.version == version):
            if now:
                entry.earlier[entry.version] = entry.contents, now
            entry.version = version + 1
        self.entries[path] = entry

    def leave(self, path):
        entry = self.entries.pop(path)
        self.departed[path] = entry, entry.version
        return entry

    def messages(self):
        """Yield each message's conversation id, its item id or block id, its text, and the metadata that it has."""
        for name, history in self.conversations.items():
            yield from ((name, item_id, text, history.metadata) for item_id, text in history.texts.items())
        for (name, block), history in self.records.items():
            yield from ((name, block, text, {}) for text in history.texts.values())

    def texts(self):
        for entry in [*self.entries.values(), *(entry for _, entry, _ in self.trash)]:
            yield from entry.versions().values()
        for history in [*self.conversations.values(), *self.records.values()]:
            yield from [*history.texts.values(), *history.metadata.values()]


@dataclass(eq=False)
class Store:
    history_days: int = 30
    conversation_ttl_seconds: int | None = None
    scopes: dict = field(default_factory=lambda: defaultdict(Scope))
    search_conversations: bool = True
    shared_scopes: list = field(default_factory=list)
    readers: set = field(default_factory=set)

    def forget_expired(self, now):
        for scope in self.scopes.values():
            for path in [path for path, entry in scope.entries.items() if not entry.is_live(now)]:
                scope.leave(path)
            scope.trash = [each for each in scope.trash if each[1].is_live(now) and each[2] + 7 * _DAY_MS > now]
            for entry in [*scope.entries.values(), *(entry for _, entry, _ in scope.trash)]:
                _keep(entry.earlier, lambda version: version[1] + self.history_days * _DAY_MS > now)
            for histories in (scope.conversations, scope.records) if self.conversation_ttl_seconds else ():
                _keep(histories, lambda history: history.written_at + self.conversation_ttl_seconds * 1000 > now)


@dataclass
class Token:
    id: str
    secret: str
    principal: str
    store: Store
    store_name: str
    scope: str
    revoked: bool = False


def _keep(things, wanted):
    for key in [key for key, thing in things.items() if not wanted(thing)]:
        del things[key]
