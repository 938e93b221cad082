"""What the API should hold, as plain dictionaries. It knows nothing of rows, indexes or jobs. Times are in ms."""

from collections import defaultdict
from dataclasses import dataclass, field

_DAY_MS = 86_400_000


@dataclass
class Entry:
    contents: str
    expires_at: int | None = None
    version: int = 1
    # For each earlier version: its contents, and when it was replaced.
    earlier: dict = field(default_factory=dict)

    def rewrite(self, contents, now):
        self.earlier[self.version] = self.contents, now
        self.contents, self.version = contents, self.version + 1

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

    def texts(self):
        for entry in self.entries.values():
            yield from entry.versions().values()
        for history in [*self.conversations.values(), *self.records.values()]:
            yield from [*history.texts.values(), *history.metadata.values()]


@dataclass(eq=False)
class Store:
    history_days: int = 30
    conversation_ttl_seconds: int | None = None
    scopes: dict = field(default_factory=lambda: defaultdict(Scope))
    readers: set = field(default_factory=set)

    def forget_expired(self, now):
        for scope in self.scopes.values():
            _keep(scope.entries, lambda entry: entry.expires_at is None or entry.expires_at > now)
            for entry in scope.entries.values():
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
