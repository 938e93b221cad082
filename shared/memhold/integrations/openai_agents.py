"""A session for the OpenAI Agents SDK, stored as a Memhold conversation."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, TypeVar, cast

from agents import SessionSettings, TResponseInputItem
from agents.memory import SessionABC
from agents.memory.session_settings import coerce_session_settings, resolve_session_limit

from memhold.api.openai.models import MAX_APPENDED_ITEMS, Item
from memhold.client import AsyncMemoryClient
from memhold.client.calls import limits, to_json
from memhold.errors import InvalidParameter, NotFound
from memhold.integrations import session_pieces as pieces
from memhold.integrations.session_items import from_stored, to_stored
from memhold.integrations.session_recall import RecallFilter
from memhold.recall.models import MAX_HISTORY_TOKENS, TOKEN_BYTES, Recalled
from memhold.wire.fields import MAX_BODY_BYTES

T = TypeVar("T")

# For an item's new id and its comma, and for the object around a batch.
_ROOM_BYTES = 300


class MemholdSession(SessionABC):
    """The conversation that `session_id`, an id of the app's own, names in one user's scope.

    `store` and `scope` may be left out where the token or `client.bind` supplies them. With `history_tokens`, a run
    loads only the newest items that fit that budget. That and `recall_filter` need the store from `store` or `bind`.
    """

    def __init__(
        self,
        session_id: str,
        client: AsyncMemoryClient,
        *,
        store: str | None = None,
        scope: str | None = None,
        history_tokens: int | None = None,
        session_settings: SessionSettings | dict[str, Any] | None = None,
    ) -> None:
        if not isinstance(client, AsyncMemoryClient):
            raise TypeError("MemholdSession needs an AsyncMemoryClient")
        limits(session_id=session_id)
        self.session_id = session_id
        self.session_settings = coerce_session_settings(session_settings or {})
        if history_tokens is not None and self.session_settings.limit is not None:
            raise InvalidParameter("history_tokens", "cannot be combined with a limit in session_settings")
        self._history_tokens = history_tokens
        self._client = client
        self._store = store
        self._scope = scope
        self._conversation_id: str | None = None
        # An append may take several requests, and this session's other calls must not come between them.
        self._lock = asyncio.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None

    async def conversation_id(self) -> str:
        """Return the id of the conversation, which is created on first use."""
        if self._conversation_id is None:
            found = await self._client.create_conversation(self._store, scope=self._scope, external_id=self.session_id)
            self._conversation_id = found.id
        return self._conversation_id

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """A `limit` takes the budget's place, since the SDK reads back its latest writes by their count."""
        count = resolve_session_limit(limit, self.session_settings)

        async def read(conversation: str) -> list[TResponseInputItem]:
            if count is None and self._history_tokens is not None:
                window = (await self._recall(conversation, "", max_tokens=0)).items or []
                return [cast(TResponseInputItem, from_stored(item)) for item in window if item["type"] != pieces.PIECE]
            stored = await self._newest(conversation, count) if count is None or count > 0 else {}
            return [await self._as_added(conversation, item, stored) for item in _without_pieces(stored)]

        return await self._in_conversation(read)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        async def append(conversation: str) -> None:
            for batch in batches:
                await self._append(conversation, batch)

        if batches := list(_batches(items)):
            # Cancelling a run must not leave a tool call stored without its output.
            await asyncio.shield(self._in_conversation(append))

    async def pop_item(self) -> TResponseInputItem | None:
        async def pop(conversation: str) -> TResponseInputItem | None:
            while newest := _without_pieces(stored := await self._newest(conversation, 1)):
                try:
                    item = await self._as_added(conversation, newest[0], stored)
                    await self._client.delete_item(conversation, newest[0].id)
                except NotFound:
                    # Somebody else took it, so the next one is ours. Or it stays, and has lost a piece.
                    if newest == _without_pieces(await self._newest(conversation, 1)):
                        raise
                    continue
                for piece_id in pieces.piece_ids(newest[0].model_dump()):
                    await self._client.delete_item(conversation, piece_id)
                return item
            return None

        return await self._in_conversation(pop)

    async def clear_session(self) -> None:
        await self._in_conversation(self._client.delete_conversation)
        self._conversation_id = None

    def recall_filter(
        self,
        *,
        max_tokens: int | None = None,
        filter: Mapping[str, Any] | None = None,
        min_relevance: float | None = None,
        as_of: datetime | None = None,
        time_zone: str | None = None,
    ) -> RecallFilter:
        """Return a `call_model_input_filter` that shows the model what is recalled for the user's message.

        The arguments are those of `recall`. The context is never stored.
        """
        options: dict[str, Any] = {"max_tokens": max_tokens, "filter": filter, "min_relevance": min_relevance}
        options |= {"as_of": as_of, "time_zone": time_zone}

        async def context_for(query: str) -> str:
            return (await self._in_conversation(partial(self._recall, query=query, **options))).context

        return RecallFilter(context_for)

    async def _recall(self, conversation: str, query: str, **options: Any) -> Recalled:
        """The window is asked for even where only the context is used, so that the context does not repeat it."""
        loads_everything = self._history_tokens is None and resolve_session_limit(None, self.session_settings) is None
        tokens = MAX_HISTORY_TOKENS if loads_everything else self._history_tokens
        options |= {"scope": self._scope, "conversation_id": conversation}
        if not (store := self._store or self._client.bound_store):
            raise InvalidParameter(
                "store", "must be given to MemholdSession, or be set by bind, for a budget or recall"
            )
        while True:
            recalled = await self._client.recall(store, query, history_tokens=tokens, **options)
            # The server counts a huge item as its small stand-in. Asked for less, it ends the window after that item,
            # and leaves out with it the calls and outputs that cannot stand alone.
            newer = pieces.after_last_stand_in(recalled.items or [])
            if newer is None or not tokens or loads_everything:
                return recalled
            tokens = min(len(to_json("items", newer)) // TOKEN_BYTES + 1, tokens - 1)

    async def _in_conversation(self, work: Callable[[str], Awaitable[T]]) -> T:
        # A lock belongs to one event loop, and an app that calls `asyncio.run` for each turn has many.
        if (loop := asyncio.get_running_loop()) is not self._loop:
            self._loop, self._lock = loop, asyncio.Lock()
        async with self._lock:
            try:
                return await work(await self.conversation_id())
            except NotFound as error:
                if error.param != "conversation_id":
                    raise
            # It has expired, or was cleared or erased from elsewhere. The session's id now names another.
            self._conversation_id = None
            return await work(await self.conversation_id())

    async def _newest(self, conversation: str, count: int | None) -> dict[str, Item]:
        """Return so many items, or all, and the pieces among them: by id, oldest first."""
        if count is None:
            return {item.id: item async for item in self._client.list_items(conversation)}
        found = {}
        async for item in self._client.list_items(conversation, order="desc", page_size=count):
            found[item.id] = item
            if not (count := count - (item.type != pieces.PIECE)):
                break
        return dict(reversed(found.items()))

    async def _as_added(self, conversation: str, item: Item, at_hand: Mapping[str, Item]) -> TResponseInputItem:
        fields = item.model_dump()
        if ids := pieces.piece_ids(fields):
            found = [at_hand.get(each) or await self._client.get_item(conversation, each) for each in ids]
            return cast(TResponseInputItem, pieces.join([piece.model_dump() for piece in found]))
        return cast(TResponseInputItem, from_stored(fields))

    async def _append(self, conversation: str, batch: Sequence[Mapping[str, Any]]) -> None:
        try:
            await self._client.create_items(conversation, [to_stored(item) for item in batch])
        except InvalidParameter as error:
            if error.code != "item_already_in_conversation":
                raise
            await self._client.create_items(conversation, [to_stored(item, new_id=True) for item in batch])


def _without_pieces(stored: Mapping[str, Item]) -> list[Item]:
    return [item for item in stored.values() if item.type != pieces.PIECE]


def _batches(items: Sequence[Mapping[str, Any]]) -> Iterator[list[Mapping[str, Any]]]:
    """Pieces come first, each in a batch of its own."""
    sized: list[tuple[Mapping[str, Any], int]] = []
    for number, item in enumerate(items):
        if len(encoded := to_json(f"items[{number}]", item)) + _ROOM_BYTES > MAX_BODY_BYTES:
            its_pieces, item = pieces.split(encoded.decode())
            yield from ([piece] for piece in its_pieces)
            encoded = to_json("items", item)
        sized.append((item, len(encoded) + _ROOM_BYTES))
    batch: list[Mapping[str, Any]] = []
    room = MAX_BODY_BYTES
    for item, size in sized:
        if len(batch) == MAX_APPENDED_ITEMS or size > room:
            yield batch
            batch, room = [], MAX_BODY_BYTES
        batch.append(item)
        room -= size
    if batch:
        yield batch
