"""What was said in conversations and in block memory, as a source that search indexes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import Any, ClassVar

import msgspec

from memhold.blocks.finding import RecordFinder
from memhold.blocks.keys import record_key
from memhold.blocks.records import Record, to_record
from memhold.conversations.keys import details_key, head_key
from memhold.conversations.repository import ConversationRepository, Details, Head, to_head
from memhold.storage.blobs import read_blobs
from memhold.storage.itemlog.reading import LogReader
from memhold.storage.itemlog.records import StoredItem
from memhold.storage.itemlog.said import HEADING, Folder, locate, said_in
from memhold.storage.keys import item_key
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import ABSENT, Check, Conflict, Key, Row, Table
from memhold.tenancy.store_repository import StoreRepository
from memhold.wire.filters import METADATA, ROLE

Owner = Head | Record

_ROWS_PER_READ = 500
_LOAD_BYTES_PER_STEP = 2_000_000


@dataclass(frozen=True, slots=True)
class Message:
    name: ClassVar[str] = ""
    description: ClassVar[str] = ""
    expires_at: ClassVar[None] = None
    pinned: ClassVar[bool] = False

    owner: Owner
    number: int
    path: str
    stamp: str
    item: StoredItem
    # None for a large item until it is loaded, and then its role is not known either.
    contents: str | None = None
    facets: Mapping[str, Any] = field(default_factory=dict)

    @property
    def role(self) -> str:
        return str(self.facets[ROLE])

    @property
    def size(self) -> int:
        return self.item.size if self.contents is None else len(self.contents)

    @property
    def event_ms(self) -> int:
        return self.owner.log.time_of(self.item)

    @property
    def is_heading(self) -> bool:
        return self.number == HEADING


@dataclass
class MessageSource:
    """Reads return the messages of expired conversations too. Callers check the owner's `log.is_live`."""

    table: Table
    conversations: ConversationRepository
    stores: StoreRepository
    # The log last confirmed deleted. None ever comes back, so one check serves for all of its paths.
    _deleted: Folder | None = field(default=None, init=False)

    def get_many(self, space: Space, paths: Iterable[str]) -> dict[str, Message]:
        """One round trip reads the items together with their owners, without which they count as deleted."""
        space, places = space.whole, {path: locate(path) for path in paths}
        owner_keys = {folder: _owner_key(space, folder) for folder in {folder for folder, _ in places.values()}}
        keys = {path: _row_key(space, *place) for path, place in places.items()}
        rows = self.table.get_many({*owner_keys.values(), *keys.values()})
        owners = {folder: _owner(space, folder, rows.get(key)) for folder, key in owner_keys.items()}
        reader, found = LogReader(self.table, space), {}
        for path, (folder, number) in places.items():
            if (owner := owners[folder]) is None or number >= owner.log.length:
                continue
            if (pack := owner.log.pack) and number >= pack.start:
                found[path] = _message(owner, folder, number, reader.packed(pack)[number - pack.start])
            elif (row := rows.get(keys[path])) is None:
                raise Conflict("a write is only half visible")
            elif number == HEADING:
                found[path] = _heading(owner, row.stamp, codec.decode(row.data, Details))
            else:
                found[path] = _message(owner, folder, number, codec.decode(row.data, StoredItem))
        return {path: message for path, message in found.items() if message}

    def with_contents(self, space: Space, messages: Iterable[Message], /) -> Iterator[Message]:
        waiting, size = list[Message](), 0
        for message in messages:
            waiting.append(message)
            if (size := size + message.size) >= _LOAD_BYTES_PER_STEP:
                yield from self._load(space.whole, waiting)
                waiting, size = [], 0
        yield from self._load(space.whole, waiting)

    def walk(self, space: Space) -> Iterator[Message]:
        """Walk nothing in a store that has `search_conversations` off."""
        space = space.whole
        find_store = cache(lambda name: self.stores.owning(space, name))
        conversations = self.conversations.walk(space, batch=_ROWS_PER_READ)
        records = ((record, Details({})) for record in RecordFinder(self.table, space).every_record())
        owners: Iterable[tuple[Owner, Details]] = chain(conversations, records)
        for owner, details in owners:
            if not (store := find_store(owner.store_name)) or not store.retention.search_conversations:
                return
            folder, items = owner.folder, LogReader(self.table, space).newest(owner.log, expected=_ROWS_PER_READ)
            messages = filter(None, (_message(owner, folder, number, item) for number, item in items))
            first = next(messages, None)
            # Also for a log in which nothing is said. Then the index gets built, and no search reads that log again.
            if details.metadata or (owner.log.length and not first):
                yield Message(owner, HEADING, folder.path(HEADING), "", StoredItem(), "")
            yield from chain([first], messages) if first else ()

    def confirm_absent(self, space: Space, path: str) -> None:
        """Every write to a log rewrites its owner, so none is under way once a check of that row has passed."""
        if (folder := locate(path)[0]) == self._deleted:
            return
        row = self.table.get(key := _owner_key(space.whole, folder))
        self.table.transact([Check(key, row.stamp if row else ABSENT)])
        if _owner(space.whole, folder, row) is None:
            self._deleted = folder
        elif self.get_many(space, [path]):
            raise Conflict("a write was only half visible")

    def _load(self, space: Space, messages: list[Message]) -> Iterator[Message]:
        large = {message.path: blob for message in messages if message.contents is None and (blob := message.item.blob)}
        bodies = read_blobs(self.table, space, list(large.values()))
        for message in messages:
            if message.path not in large:
                yield message
            elif (body := bodies.get(large[message.path])) and (loaded := _with_body(message, body)):
                yield loaded


def _owner_key(space: Space, folder: Folder) -> Key:
    return head_key(*folder.owner) if len(folder.owner) == 1 else record_key(space, *folder.owner)


def _row_key(space: Space, folder: Folder, number: int) -> Key:
    return details_key(space, *folder.owner) if number == HEADING else item_key(space, folder.log_id, number)


def _owner(space: Space, folder: Folder, row: Row | None) -> Owner | None:
    """An id may by now belong to another log, even in another scope."""
    owner = row and (to_head(row) if len(folder.owner) == 1 else to_record(row))
    is_elsewhere = isinstance(owner, Head) and owner.space != space
    return owner if owner and owner.log.id == folder.log_id and not is_elsewhere else None


def _message(owner: Owner, folder: Folder, number: int, item: StoredItem) -> Message | None:
    if item.is_stub:
        return None
    message = Message(owner, number, folder.path(number), folder.stamp(number), item)
    return _with_body(message, item.body) if item.body else message


def _with_body(message: Message, body: bytes) -> Message | None:
    text = said_in(fields := msgspec.json.decode(body))
    return replace(message, contents=text, facets={ROLE: fields["role"]}) if text else None


def _heading(owner: Owner, stamp: str, details: Details) -> Message | None:
    facets = {METADATA + key: value for key, value in details.metadata.items()}
    return Message(owner, HEADING, owner.folder.path(HEADING), stamp, StoredItem(), "", facets) if facets else None
