"""`recall`: one call that gathers what an agent needs for its turn."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from datetime import UTC
from functools import cache, partial
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from memhold.conversations.access import ConversationGate
from memhold.conversations.repository import Head
from memhold.recall.context import ContextWriter, Piece
from memhold.recall.messages import Message
from memhold.recall.models import TOKEN_BYTES, Origin, Recalled, RecallRequest, RecallSource
from memhold.recall.searches import Searches
from memhold.recall.window import HistoryWindow, read_window
from memhold.search.asking import Hit, Wanted
from memhold.search.models import MAX_QUERY_CHARACTERS
from memhold.storage.backend import Backend
from memhold.storage.itemlog.reading import LogReader
from memhold.storage.itemlog.said import said_in
from memhold.storage.space import Space
from memhold.tenancy.access import ScopeAccess
from memhold.tenancy.scopes import Scopes
from memhold.wire.fields import from_ms, to_ms
from memhold.wire.filters import parse_filter
from memhold.wire.paging import REPLY_BUDGET

T = TypeVar("T")

# A short piece, with its date and speaker. It says how many candidates a budget can use.
_PIECE_BYTES = 100
_FEWEST_CANDIDATES, _MOST_CANDIDATES, _MOST_PINNED = 10, 400, 1000
# The context stands twice in the reply, and escapes can make a byte seven.
_REPLY_BYTES_PER_BYTE = 14
_THREADS = ThreadPoolExecutor(64, "memhold-recall")


@dataclass
class RecallService:
    backend: Backend
    scopes: Scopes
    conversation_gate: ConversationGate
    searches: Searches

    def recall(self, access: ScopeAccess, request: RecallRequest) -> Recalled:
        budget = TOKEN_BYTES * request.max_tokens
        window = self._begin(partial(self._window, access, request))
        zone = ZoneInfo(request.time_zone) if request.time_zone else UTC
        now_ms = to_ms(request.as_of) if request.as_of else self.backend.clock()
        reply = Recalled(context="", sources=[])
        if budget:
            question = self.searches.ask(_shortened(request.query), "hybrid" if request.query.strip() else "keyword")
            wanted = Wanted(
                min(max(budget // _PIECE_BYTES, _FEWEST_CANDIDATES), _MOST_CANDIDATES),
                filter=parse_filter(request.filter),
                min_relevance=request.min_relevance,
                most_pinned=_MOST_PINNED,
                looks_past_repeats=True,
            )
            writer = ContextWriter(question, zone, now_ms, budget)
            pieces, pending = self._gather(access, writer, wanted, window)
            reply.context, chosen = writer.write(_new_to_the_model(pieces, request, window()))
            reply.sources = list(map(_source, chosen))
            reply.pending, reply.degraded = pending or None, question.is_degraded or None
        if history := window():
            reply.items = history.items
        return reply

    def _gather(
        self, access: ScopeAccess, writer: ContextWriter, wanted: Wanted, window: Callable[[], HistoryWindow | None]
    ) -> tuple[list[Piece], int]:
        """Return loaded candidates, best first, and how many texts have no vector yet."""
        scopes = dict.fromkeys([access.scope, *access.store.shared_scopes])
        searching = [self._begin(partial(self._entries, access, scope, writer, wanted)) for scope in scopes]
        outside_window = replace(wanted, most_pinned=0, leaves_out=lambda: (history := window()) and history.start)
        found = self.searches.messages(access, writer.question, outside_window)
        pieces, pending = self._pieces(access.space, access.scope, found.hits, writer), found.pending
        for entries, unembedded in (result() for result in searching):
            pieces, pending = entries + pieces, pending + unembedded
        return sorted(pieces, key=lambda piece: (-piece.relevance, -piece.document.event_ms)), pending

    def _entries(
        self, access: ScopeAccess, scope: str, writer: ContextWriter, wanted: Wanted
    ) -> tuple[list[Piece], int]:
        is_shared = scope != access.scope
        space = self.scopes.shared(access, scope) if is_shared else access.space
        hits, pending = self.searches.entries(space, writer.question, wanted)
        return self._pieces(space, scope, hits, writer, is_shared=is_shared), 0 if is_shared else pending

    def _pieces(
        self,
        space: Space | None,
        scope: str,
        hits: Sequence[Hit[Any]],
        writer: ContextWriter,
        *,
        is_shared: bool = False,
    ) -> list[Piece]:
        loaded = self.searches.loaded(space, _enough(hits, writer))
        return [Piece(hit.document, scope, hit.relevance, is_shared) for hit in loaded]

    def _window(self, access: ScopeAccess, request: RecallRequest) -> HistoryWindow | None:
        if request.conversation_id is None:
            return None
        conversation = self.conversation_gate.open_within(access, request.conversation_id)
        if request.history_tokens is None:
            return None
        budgets = (
            TOKEN_BYTES * request.history_tokens,
            REPLY_BUDGET - _REPLY_BYTES_PER_BYTE * TOKEN_BYTES * request.max_tokens,
        )
        return self.conversation_gate.read(
            conversation, lambda head: read_window(LogReader(self.backend.table, head.space), head, *budgets)
        )

    def _begin(self, work: Callable[[], T]) -> Callable[[], T]:
        """Return a function that gives the work's result. On DynamoDB, the waits of such works overlap."""
        return cache(work) if self.backend.settings.embedded else _THREADS.submit(copy_context().run, work).result


def _new_to_the_model(pieces: Sequence[Piece], request: RecallRequest, history: HistoryWindow | None) -> list[Piece]:
    """Leave out what is said in the window too, and the user's message, if the agent appended it before it asked."""
    in_window = set(map(said_in, history.items if history else ()))

    def is_known(message: Message) -> bool:
        is_live = message.owner.folder.owner == (request.conversation_id,)
        return message.contents in in_window or (is_live and message.contents == request.query.strip())

    return [piece for piece in pieces if not (isinstance(piece.document, Message) and is_known(piece.document))]


def origin_of(message: Message) -> Origin:
    if isinstance(owner := message.owner, Head):
        return Origin(conversation_id=owner.id, item_id=message.item.id, role=message.role)
    workflow, conversation, block = owner.id
    return Origin(conversation_id=conversation, workflow_id=workflow, block_id=block, role=message.role)


def _source(piece: Piece) -> RecallSource:
    document = piece.document
    fields = {"scope": piece.scope, "relevance": piece.relevance, "text": piece.text}
    if isinstance(document, Message):
        fields |= vars(origin_of(document)) | {"kind": "item" if isinstance(document.owner, Head) else "message"}
    else:
        fields |= {"kind": "entry", "path": document.path}
    return RecallSource.model_validate(fields | {"event_time": from_ms(document.event_ms)})


def _enough(hits: Sequence[Hit[Any]], writer: ContextWriter) -> list[Hit[Any]]:
    """Leave out the large ones that come after the budget is filled twice over, so that they are not loaded."""
    kept, room = [], 2 * writer.budget
    for hit in hits:
        if room > 0 or hit.document.contents is not None:
            kept.append(hit)
        room -= min(hit.document.size, writer.excerpt_size)
    return kept


def _shortened(query: str) -> str:
    """A long message is mostly something pasted, with the question before or after it."""
    if len(query) <= MAX_QUERY_CHARACTERS:
        return query
    edge = MAX_QUERY_CHARACTERS // 4
    middle = " ".join(dict.fromkeys(query[edge:-edge].split()))
    return f"{query[:edge]} {middle[: 2 * edge]} {query[-edge:]}"
