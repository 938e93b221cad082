"""Adding recalled context to what the Agents SDK sends to the model.

This is a `call_model_input_filter`, whose result goes to the model alone. What a `session_input_callback` adds, the SDK
stores as new input, and it would then be recalled in its turn.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, cast

from agents.run import CallModelData, ModelInputData

# Escapes can make a character six bytes, and the query must fit a request.
_QUERY_CHARACTERS = 200_000


class RecallFilter:
    def __init__(self, context_for: Callable[[str], Awaitable[str]]) -> None:
        self._context_for = context_for
        # The latest query, and its context.
        self._latest: tuple[str | None, str] = (None, "")

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        sent = data.model_data
        items = cast(Sequence[Mapping[str, Any]], sent.input)
        place = max((number for number, item in enumerate(items) if item.get("role") == "user"), default=None)
        query = "" if place is None else _query(items[place])
        latest_query, context = self._latest
        # The calls that follow a tool's output keep their turn's context, and so the provider's prompt cache.
        if query != latest_query or not items or "role" in items[-1]:
            context = await self._context_for(query)
            self._latest = (query, context)
        if not context:
            return sent
        # As a user's message, since stored text must not get the authority of instructions.
        with_context = list(sent.input)
        with_context.insert(place or 0, {"role": "user", "content": context})
        return ModelInputData(input=with_context, instructions=sent.instructions)


def _query(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    text = content if isinstance(content, str) else "\n".join(part["text"] for part in content if part.get("text"))
    half = _QUERY_CHARACTERS // 2
    return text if len(text) <= _QUERY_CHARACTERS else f"{text[:half]} {text[-half:]}"
