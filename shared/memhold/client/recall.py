"""`recall`, and the search in conversations. `bind` may supply the store, and `bind` or the token the scope."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from memhold.api.native.recall_models import FoundMessage, FoundMessages
from memhold.client.calls import UNSET, Call, Unset, fill, given, limits
from memhold.client.methods import store_call
from memhold.recall.models import Recalled
from memhold.search.models import Mode
from memhold.wire.urls import NATIVE


class RecallMethods:
    @store_call
    def recall(
        self,
        store: str,
        query: str,
        *,
        scope: str | None = None,
        max_tokens: int | None = None,
        filter: Mapping[str, Any] | None = None,
        min_relevance: float | None = None,
        as_of: datetime | None = None,
        time_zone: str | None = None,
        conversation_id: str | None = None,
        history_tokens: int | None = None,
    ) -> Call[Recalled]:
        """Get the context for a turn. With `history_tokens`, also get the conversation's newest items."""
        body = given(scope=scope, query=query, max_tokens=max_tokens, filter=filter, min_relevance=min_relevance)
        body |= given(as_of=as_of, time_zone=time_zone, conversation_id=conversation_id, history_tokens=history_tokens)
        path = fill(f"{NATIVE}/recall", store=store)
        return Call("POST", path, Recalled.model_validate_json, body=body, repeatable=True)

    @store_call
    def search_conversations(
        self,
        store: str,
        query: str,
        *,
        scope: str | None = None,
        conversation_id: str | Unset = UNSET,
        top_k: int | None = None,
        filter: Mapping[str, Any] | None = None,
        mode: Mode | None = None,
        min_relevance: float | None = None,
    ) -> Call[list[FoundMessage]]:
        """Find what people and the assistant said, in conversations and block memory, best first."""
        body = given(scope=scope, query=query, top_k=top_k, filter=filter, mode=mode, min_relevance=min_relevance)
        return Call(
            "POST",
            fill(f"{NATIVE}/conversations:search", store=store),
            lambda reply: FoundMessages.model_validate_json(reply).results,
            body=body | limits(conversation_id=conversation_id),
            repeatable=True,
        )
