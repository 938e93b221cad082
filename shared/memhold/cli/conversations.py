"""`memhold conversations`."""

import json
from itertools import islice
from typing import Annotated, Any

import typer

from memhold.cli.connection import connect
from memhold.cli.options import Json, Scope, Store, Yes, confirm, group
from memhold.cli.output import print_json_list, print_list, print_text, remark
from memhold.cli.terminal import one_line

app = group("List, read and delete a user's conversations.")

ConversationId = Annotated[str, typer.Argument(metavar="ID", help="From `memhold conversations list`.")]


@app.command("list")
def list_conversations(store: Store, scope: Scope = None, as_json: Json = False) -> None:
    """List conversations, newest first."""
    with connect() as client:
        print_list(
            client.list_conversations(store, scope=scope),
            as_json,
            {
                "Id": lambda found: found.id,
                "Updated": lambda found: found.update_time,
                "External id": lambda found: found.external_id,
                "Metadata": lambda found: ", ".join(f"{key}={value}" for key, value in found.metadata.items()),
            },
            empty="No conversations.",
        )


@app.command()
def show(
    conversation_id: ConversationId,
    last: Annotated[int | None, typer.Option(min=1, max=10**9, metavar="N", help="Only the newest items.")] = None,
    as_json: Json = False,
) -> None:
    """Print a conversation, oldest item first."""
    with connect() as client:
        found = client.list_items(conversation_id, order="desc" if last else "asc", page_size=last)
        items = (item.model_dump() for item in (reversed(list(islice(found, last))) if last else found))
        if as_json:
            print_json_list(items)
            return
        for item in items:
            # Indented, so that no text can pass for the start of another item.
            text = _text(item).replace("\n", "\n  ")
            print_text(f"{one_line(str(item.get('role') or item['type']))}:\n  {text}\n")


@app.command()
def delete(conversation_id: ConversationId, yes: Yes = False) -> None:
    """Delete a conversation and its items."""
    with connect() as client:
        confirm(f"Delete {conversation_id} and all its items?", yes)
        client.delete_conversation(conversation_id)
        remark(f"Deleted {conversation_id}.")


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
