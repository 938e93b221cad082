"""`memhold stores`."""

from typing import Annotated

import typer

from memhold.cli.connection import ExitCode, connect, fail
from memhold.cli.options import Json, StoreName, Yes, chosen, confirm, group
from memhold.cli.output import print_change, print_list, print_record, remark

app = group("Create, list, change and delete stores.")

Description = Annotated[str | None, typer.Option(metavar="TEXT")]
HistoryDays = Annotated[int | None, typer.Option(min=0, metavar="DAYS", help="How long earlier versions are kept.")]
TrashDays = Annotated[
    int | None, typer.Option(min=0, metavar="DAYS", help="How long deleted entries can be brought back.")
]
ConversationTtl = Annotated[
    int | None,
    typer.Option(min=0, metavar="SECONDS", help="Conversations expire this long after their last write. 0 is never."),
]


@app.command()
def create(
    store: StoreName,
    description: Description = None,
    history_days: HistoryDays = None,
    trash_days: TrashDays = None,
    conversation_ttl: ConversationTtl = None,
    as_json: Json = False,
) -> None:
    """Create a store."""
    with connect() as client:
        created = client.create_store(
            store,
            description=description,
            history_days=history_days,
            trash_days=trash_days,
            conversation_ttl_seconds=conversation_ttl or None,
        )
        print_change(created, as_json, f"Created {created.full_name}.")


@app.command("list")
def list_stores(
    schema: Annotated[str | None, typer.Option(metavar="NAME", help="Only those of catalog.schema.")] = None,
    as_json: Json = False,
) -> None:
    """List the stores that the token can read."""
    with connect() as client:
        print_list(
            client.list_stores(**chosen(schema=schema)),
            as_json,
            {"Store": lambda s: s.full_name, "Owner": lambda s: s.owner, "Description": lambda s: s.description},
            empty="No stores. `memhold stores create main.default.agent_memory` makes one.",
        )


@app.command()
def get(store: StoreName, as_json: Json = False) -> None:
    """Show a store and its settings."""
    with connect() as client:
        print_record(client.get_store(store), as_json)


@app.command()
def update(
    store: StoreName,
    description: Description = None,
    history_days: HistoryDays = None,
    trash_days: TrashDays = None,
    conversation_ttl: ConversationTtl = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Change a store's description or retention."""
    settings = chosen(description=description, history_days=history_days, trash_days=trash_days)
    if conversation_ttl is not None:
        settings["conversation_ttl_seconds"] = conversation_ttl or None
    if not settings:
        fail("give --description, --history-days, --trash-days or --conversation-ttl", ExitCode.BAD_INPUT)
    with connect() as client:
        if history_days is not None or trash_days is not None or conversation_ttl:
            confirm(f"Whatever in {store} is older than the new retention will be gone for good. Go on?", yes)
        updated = client.update_store(store, **settings)
        print_change(updated, as_json, f"Updated {updated.full_name}.")


@app.command()
def delete(store: StoreName, yes: Yes = False) -> None:
    """Delete a store and everything in it."""
    with connect() as client:
        confirm(f"Delete {store} on {client.url}, with every user's memories in it?", yes)
        client.delete_store(store)
        remark(f"Deleted {store}.")
