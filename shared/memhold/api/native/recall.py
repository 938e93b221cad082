"""The routes of `recall` and of the search in conversations."""

from memhold.api.http.router import Router
from memhold.api.native.recall_models import FoundMessage, FoundMessages, Recall, SearchConversations
from memhold.conversations.access import ConversationGate
from memhold.recall.models import Recalled
from memhold.recall.searches import Searches
from memhold.recall.service import RecallService, origin_of
from memhold.search.asking import Wanted
from memhold.search.models import EXCERPT_CHARACTERS
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Caller
from memhold.tenancy.models import FullName
from memhold.tenancy.privileges import Privilege
from memhold.wire.fields import from_ms
from memhold.wire.filters import parse_filter
from memhold.wire.urls import NATIVE

router = Router("recall")


@router.post(f"{NATIVE}/recall")
def recall(gate: Gate, caller: Caller, full_name: FullName, request: Recall, recaller: RecallService) -> Recalled:
    """Get the context for an agent's turn: pinned entries, and the entries and past messages that fit the query."""
    return recaller.recall(gate.open_scope(caller, full_name, request.scope, Privilege.READ, with_shared=True), request)


@router.post(f"{NATIVE}/conversations:search")
def search_conversations(
    gate: Gate,
    caller: Caller,
    full_name: FullName,
    request: SearchConversations,
    conversation_gate: ConversationGate,
    searches: Searches,
) -> FoundMessages:
    """Find what people and the assistant said, in a scope's conversations and block memory, best first."""
    access, prefix = gate.open_scope(caller, full_name, request.scope, Privilege.READ), ""
    if request.conversation_id is not None:
        prefix = conversation_gate.open_within(access, request.conversation_id).head.folder.prefix
    question = searches.ask(request.query, request.mode)
    wanted = Wanted(request.count, prefix, parse_filter(request.filter), request.min_relevance)
    hits, pending = searches.messages(access, question, wanted)
    results = [
        FoundMessage(
            **vars(origin_of(message)),
            event_time=from_ms(message.event_ms),
            excerpt=question.excerpt(message.contents or "", EXCERPT_CHARACTERS),
            score=score,
            relevance=relevance,
        )
        for message, score, relevance in searches.loaded(access.space, hits)
    ]
    return FoundMessages(results=results, pending=pending or None, degraded=question.is_degraded or None)
