"""`memhold conversations`."""

import json
from collections.abc import Callable
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memhold.cli.connection import connect
from memhold.cli.options import (
    Filter,
    Json,
    MinRelevance,
    Mode,
    Query,
    Scope,
    Store,
    TopK,
    Yes,
    chosen,
    confirm,
    group,
    json_object,
)
from memhold.cli.output import excerpt, print_json_list, print_list, print_text, remark, time_text
from memhold.cli.terminal import one_line

if TYPE_CHECKING:
    from memhold.api.openai.models import ListedConversation

app = group("List, search, read and delete a user's conversations.")

ConversationId = Annotated[str, typer.Argument(metavar="ID", help="From `memhold conversations list`.")]


_BY_CREATION: dict[str, Callable[["ListedConversation"], object]] = {
    "Id": lambda found: found.id,
    "Updated": lambda found: found.update_time,
    "External id": lambda found: found.external_id,
    "Metadata": lambda found: ", ".join(f"{key}={value}" for key, value in found.metadata.items()),
}
_BY_ACTIVITY: dict[str, Callable[["ListedConversation"], object]] = {
    "Id": lambda found: found.id,
    "Last activity": lambda found: found.last_activity_time,
    "External id": lambda found: found.external_id,
    "Items": lambda found: found.item_count,
    "Preview": lambda found: excerpt(found.preview),
}


@app.command("list")
def list_conversations(
    store: Store,
    scope: Scope = None,
    by_activity: Annotated[
        bool, typer.Option("--by-activity", help="The last active first, each with a count and a preview.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List conversations, newest first."""
    with connect() as client:
        print_list(
            client.list_conversations(store, scope=scope, order_by="activity" if by_activity else None),
            as_json,
            _BY_ACTIVITY if by_activity else _BY_CREATION,
            empty="No conversations.",
        )


@app.command()
def search(
    query: Query,
    store: Store,
    scope: Scope = None,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Only this conversation.")] = None,
    top_k: TopK = None,
    filter: Filter = None,
    mode: Mode = None,
    min_relevance: MinRelevance = None,
    as_json: Json = False,
) -> None:
    """Find what a user and the assistant said, in conversations and block memory, best first."""
    with connect() as client:
        print_list(
            client.search_conversations(
                store,
                " ".join(query),
                scope=scope,
                top_k=top_k,
                filter=json_object("--filter", filter),
                mode=mode,
                min_relevance=min_relevance,
                **chosen(conversation_id=conversation),
            ),
            as_json,
            {
                "Conversation": lambda found: found.conversation_id,
                "Said": lambda found: found.event_time,
                "Role": lambda found: found.role,
                "Relevance": lambda found: f"{found.relevance:.2f}",
                "Excerpt": lambda found: " ".join(found.excerpt.split()),
            },
            empty="No match.",
        )


@app.command()
def show(
    conversation_id: ConversationId,
    last: Annotated[int | None, typer.Option(min=1, max=10**9, metavar="N", help="Only the newest items.")] = None,
    times: Annotated[bool, typer.Option("--times", help="With the time of each item.")] = False,
    as_json: Json = False,
) -> None:
    """Print a conversation, oldest item first."""
    with connect() as client:
        found = client.list_timed_items(conversation_id, order="desc" if last else "asc", page_size=last)
        timed = ((item.model_dump(), time) for item, time in (reversed(list(islice(found, last))) if last else found))
        if as_json:
            print_json_list({"event_time": _rfc_3339(time), "item": item} if times else item for item, time in timed)
            return
        for item, time in timed:
            print_item(item, time if times else None)


@app.command()
def delete(conversation_id: ConversationId, yes: Yes = False) -> None:
    """Delete a conversation and its items."""
    with connect() as client:
        confirm(f"Delete {conversation_id} and all its items?", yes)
        client.delete_conversation(conversation_id)
        remark(f"Deleted {conversation_id}.")


def print_item(item: dict[str, Any], time: datetime | None = None) -> None:
    speaker = one_line(str(item.get("role") or item["type"]))
    # Indented, so that no text can pass for the start of another item.
    text = _text(item).replace("\n", "\n  ")
    print_text(f"{f'{time_text(time)} ' if time else ''}{speaker}:\n  {text}\n")


def _rfc_3339(time: datetime) -> str:
    return time.isoformat().replace("+00:00", "Z")


def _text(item: dict[str, Any]) -> str:
    if item["type"] == "message" and isinstance(item.get("content"), list):
        return "\n".join(map(_part_text, item["content"]))
    shown = {name: value for name, value in item.items() if name not in ("id", "type", "status")}
    return json.dumps(shown, ensure_ascii=False)


def _part_text(part: Any) -> str:
    """An image or a file is named by its type: it may be megabytes of base64."""
    if not isinstance(part, dict):
        return str(part)
    return str(part.get("text", part.get("refusal", f"[{part.get('type')}]")))
