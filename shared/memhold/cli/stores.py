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
SearchConversations = Annotated[
    bool | None,
    typer.Option("--search-conversations/--no-search-conversations", help="Whether messages are indexed for search."),
]
SharedScopes = Annotated[
    list[str] | None,
    typer.Option(
        "--shared-scope", metavar="SCOPE", help="A scope whose entries every user's recall sees. May be repeated."
    ),
]


@app.command()
def create(
    store: StoreName,
    description: Description = None,
    history_days: HistoryDays = None,
    trash_days: TrashDays = None,
    conversation_ttl: ConversationTtl = None,
    search_conversations: SearchConversations = None,
    shared_scopes: SharedScopes = None,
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
            search_conversations=search_conversations,
            shared_scopes=shared_scopes,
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
    search_conversations: SearchConversations = None,
    shared_scopes: SharedScopes = None,
    no_shared_scopes: Annotated[bool, typer.Option("--no-shared-scopes", help="Share no scope.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Change a store's description, retention, search or shared scopes."""
    if shared_scopes and no_shared_scopes:
        fail("give --shared-scope or --no-shared-scopes, not both", ExitCode.BAD_INPUT)
    settings = chosen(
        description=description,
        history_days=history_days,
        trash_days=trash_days,
        search_conversations=search_conversations,
        shared_scopes=[] if no_shared_scopes else shared_scopes,
    )
    if conversation_ttl is not None:
        settings["conversation_ttl_seconds"] = conversation_ttl or None
    if not settings:
        fail("give a setting to change; --help lists them", ExitCode.BAD_INPUT)
    with connect() as client:
        if history_days is not None or trash_days is not None or conversation_ttl:
            confirm(f"Whatever in {store} is older than the new retention will be gone for good. Go on?", yes)
        if shared_scopes:
            confirm(f"Every user of {store} will recall the entries of {', '.join(shared_scopes)}. Go on?", yes)
        updated = client.update_store(store, **settings)
        print_change(updated, as_json, f"Updated {updated.full_name}.")


@app.command()
def delete(store: StoreName, yes: Yes = False) -> None:
    """Delete a store and everything in it."""
    with connect() as client:
        confirm(f"Delete {store} on {client.url}, with every user's memories in it?", yes)
        client.delete_store(store)
        remark(f"Deleted {store}.")
