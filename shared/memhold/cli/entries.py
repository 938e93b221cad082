"""`memhold entries` and `memhold search`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from memhold.cli.connection import ExitCode, connect, fail
from memhold.cli.options import (
    Filter,
    Json,
    MinRelevance,
    Mode,
    PathPrefix,
    Query,
    Scope,
    Store,
    TopK,
    Yes,
    chosen,
    confirm,
    group,
    json_object,
    zoned_time,
)
from memhold.cli.output import excerpt, print_change, print_json, print_list, print_text, remark

app = group("Read, write and restore a user's memories.")

EntryPath = Annotated[str, typer.Argument(metavar="PATH", help="Such as /memories/preferences.md.")]
Contents = Annotated[str | None, typer.Argument(metavar="TEXT", help="The contents.")]
ContentsFile = Annotated[
    Path | None,
    typer.Option("--file", metavar="FILE", help="Read the contents from a UTF-8 file; - is standard input."),
]
Description = Annotated[str | None, typer.Option(metavar="TEXT", help="A one-line summary.")]
Metadata = Annotated[
    str | None, typer.Option(metavar="JSON", help='For filters, such as {"tags": ["billing"]}. It is replaced whole.')
]
EventTime = Annotated[
    str | None, typer.Option(metavar="TIME", help="When it was said or became true, such as 2030-01-31T09:00:00Z.")
]
Pinned = Annotated[bool | None, typer.Option("--pin/--unpin", help="Whether every recall holds the entry.")]
IfVersion = Annotated[int | None, typer.Option(metavar="N", help="Refuse unless the entry has this version.")]


@app.command("list")
def list_entries(
    store: Store,
    scope: Scope = None,
    prefix: PathPrefix = None,
    filter: Filter = None,
    full: Annotated[bool, typer.Option("--full", help="With contents.")] = False,
    as_json: Json = False,
) -> None:
    """List entries in path order."""
    with connect() as client:
        print_list(
            client.list_entries(
                store, scope=scope, path_prefix=prefix, with_contents=full, filter=json_object("--filter", filter)
            ),
            as_json,
            {
                "Path": lambda entry: entry.path,
                "Version": lambda entry: entry.version,
                "Updated": lambda entry: entry.update_time,
                "Contents" if full else "Description": lambda entry: entry.contents if full else entry.description,
            },
            empty="No entries.",
        )


@app.command()
def get(path: EntryPath, store: Store, scope: Scope = None, as_json: Json = False) -> None:
    """Print an entry's contents."""
    with connect() as client:
        entry = client.get_entry(store, path, scope=scope)
        if as_json:
            print_json(entry)
        else:
            print_text(entry.contents or "")


@app.command()
def create(
    path: EntryPath,
    store: Store,
    text: Contents = None,
    scope: Scope = None,
    file: ContentsFile = None,
    description: Description = None,
    metadata: Metadata = None,
    event_time: EventTime = None,
    pinned: Pinned = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the entry that is at the path.")] = False,
    as_json: Json = False,
) -> None:
    """Create an entry."""
    with connect() as client:
        if (contents := _contents(text, file)) is None:
            fail("give the contents as TEXT, or with --file (- for standard input)", ExitCode.BAD_INPUT)
        attributes = _attributes(description, metadata, event_time, pinned)
        entry = client.create_entry(store, path, contents, scope=scope, overwrite=overwrite, **attributes)
        print_change(entry, as_json, f"Saved {entry.path} as version {entry.version}.")


@app.command()
def update(
    path: EntryPath,
    store: Store,
    text: Contents = None,
    scope: Scope = None,
    file: ContentsFile = None,
    description: Description = None,
    metadata: Metadata = None,
    event_time: EventTime = None,
    pinned: Pinned = None,
    if_version: IfVersion = None,
    as_json: Json = False,
) -> None:
    """Replace an entry's contents, or set its description, metadata, event time or pin."""
    from memhold.entries.edits import ReplaceAll

    with connect() as client:
        attributes = _attributes(description, metadata, event_time, pinned)
        if (contents := _contents(text, file)) is None and not attributes:
            fail("give TEXT, --file, --description, --metadata, --event-time, --pin or --unpin", ExitCode.BAD_INPUT)
        edit = None if contents is None else ReplaceAll.model_construct(contents=contents)
        entry = client.update_entry(store, path, edit, scope=scope, expected_version=if_version, **attributes)
        print_change(entry, as_json, f"Saved {entry.path} as version {entry.version}.")


@app.command()
def rename(path: EntryPath, new_path: str, store: Store, scope: Scope = None, as_json: Json = False) -> None:
    """Move an entry, with its history, to a free path."""
    with connect() as client:
        entry = client.rename_entry(store, path, new_path, scope=scope)
        print_change(entry, as_json, f"Renamed {path} to {entry.path}.")


@app.command()
def delete(
    path: EntryPath,
    store: Store,
    scope: Scope = None,
    if_version: IfVersion = None,
    purge: Annotated[bool, typer.Option("--purge", help="Skip the trash, and empty it for this path.")] = False,
    yes: Yes = False,
) -> None:
    """Delete an entry and its history. They go to the trash, if the store has one."""
    with connect() as client:
        confirm(f"Delete {path} and its history from {store}{' for good' if purge else ''}?", yes)
        client.delete_entry(store, path, scope=scope, expected_version=if_version, purge=purge)
        remark(f"Deleted {path}.")


@app.command()
def trash(store: Store, scope: Scope = None, prefix: PathPrefix = None, as_json: Json = False) -> None:
    """List the deleted entries that can be brought back."""
    with connect() as client:
        print_list(
            client.list_trash(store, scope=scope, path_prefix=prefix),
            as_json,
            {
                "Path": lambda entry: entry.path,
                "Deleted": lambda entry: entry.delete_time,
                "Description": lambda entry: entry.description,
            },
            empty="The trash is empty.",
        )


@app.command()
def undelete(path: EntryPath, store: Store, scope: Scope = None, as_json: Json = False) -> None:
    """Bring back the entry that was last deleted at a path."""
    with connect() as client:
        entry = client.undelete_entry(store, path, scope=scope)
        print_change(entry, as_json, f"Brought back {entry.path} at version {entry.version}.")


@app.command()
def history(path: EntryPath, store: Store, scope: Scope = None, as_json: Json = False) -> None:
    """List an entry's versions, newest first."""
    with connect() as client:
        print_list(
            client.list_versions(store, path, scope=scope),
            as_json,
            {
                "Version": lambda entry: entry.version,
                "Updated": lambda entry: entry.update_time,
                "By": lambda entry: entry.updated_by,
                "Contents": lambda entry: excerpt(entry.contents),
            },
            empty="No versions.",
        )


@app.command()
def restore(path: EntryPath, version: int, store: Store, scope: Scope = None, as_json: Json = False) -> None:
    """Write an earlier version's text as a new version."""
    with connect() as client:
        entry = client.restore_entry(store, path, version, scope=scope)
        print_change(entry, as_json, f"Restored version {version} of {entry.path} as version {entry.version}.")


@app.command()
def drop_history(path: EntryPath, store: Store, scope: Scope = None, yes: Yes = False) -> None:
    """Delete an entry's earlier versions, and keep the current one."""
    with connect() as client:
        confirm(f"Delete the earlier versions of {path} from {store}?", yes)
        client.drop_versions(store, path, scope=scope)
        remark(f"Deleted the earlier versions of {path}.")


def search(
    query: Query,
    store: Store,
    scope: Scope = None,
    prefix: PathPrefix = None,
    top_k: TopK = None,
    filter: Filter = None,
    mode: Mode = None,
    min_relevance: MinRelevance = None,
    as_json: Json = False,
) -> None:
    """Find a user's memories, best first."""
    with connect() as client:
        print_list(
            client.search_entries(
                store,
                " ".join(query),
                scope=scope,
                path_prefix=prefix,
                top_k=top_k,
                filter=json_object("--filter", filter),
                mode=mode,
                min_relevance=min_relevance,
            ),
            as_json,
            {
                "Path": lambda found: found.memory_entry.path,
                "Score": lambda found: f"{found.score:.2f}",
                "Contents": lambda found: excerpt(found.memory_entry.contents),
            },
            empty="No match.",
        )


def _attributes(
    description: str | None, metadata: str | None, event_time: str | None, pinned: bool | None
) -> dict[str, Any]:
    return chosen(
        description=description,
        metadata=json_object("--metadata", metadata),
        event_time=zoned_time("--event-time", event_time),
        pinned=pinned,
    )


def _contents(text: str | None, file: Path | None) -> str | None:
    from memhold.entries.edits import MAX_CONTENTS_BYTES

    if file is None:
        return text
    if text is not None:
        fail("give TEXT or --file, not both", ExitCode.BAD_INPUT)
    limit = MAX_CONTENTS_BYTES + len("".encode("utf-8-sig"))
    with nullcontext(sys.stdin.buffer) if file == Path("-") else file.open("rb") as source:
        data = source.read(limit + 1)
    if len(data) > limit:
        fail(f"{file} is larger than an entry's {MAX_CONTENTS_BYTES:,} bytes", ExitCode.BAD_INPUT)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        fail(f"{file} is not UTF-8 text; save it as UTF-8", ExitCode.BAD_INPUT)
