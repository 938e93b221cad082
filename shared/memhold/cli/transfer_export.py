"""`memhold export`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memhold.cli.connection import ExitCode, connect, fail, reported_failures
from memhold.cli.options import Store
from memhold.cli.output import progress, remark

if TYPE_CHECKING:
    from memhold.client.transfer.writing import Line

_SOURCE = "From another server"
_SOURCE_TOKEN = "MEMHOLD_SOURCE_TOKEN"
# A managed service throttles a long export, and waiting is better than starting again.
_SOURCE_RETRIES = 8
_COUNTED = {
    "entry": "entries",
    "conversation": "conversations",
    "item": "items",
    "block_record": "block records",
    "message": "messages",
    "deleted_entry": "deleted entries",
}


def export(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The JSON Lines file to write.")],
    store: Store,
    scope: Annotated[
        list[str] | None, typer.Option("--scope", metavar="SCOPE", help="Only this scope. May be repeated.")
    ] = None,
    scopes: Annotated[Path | None, typer.Option(metavar="LIST", help="A file with a scope on each line.")] = None,
    from_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Read a server that has only Databricks' memory API.", rich_help_panel=_SOURCE
        ),
    ] = None,
    from_token: Annotated[
        str | None, typer.Option(metavar="TOKEN", envvar=_SOURCE_TOKEN, help="Its token.", rich_help_panel=_SOURCE)
    ] = None,
    conversation: Annotated[
        list[str] | None,
        typer.Option(metavar="ID[=SCOPE]", help="A conversation to export. May be repeated.", rich_help_panel=_SOURCE),
    ] = None,
    conversations: Annotated[
        Path | None, typer.Option(metavar="LIST", help="A file with ID[=SCOPE] on each line.", rich_help_panel=_SOURCE)
    ] = None,
) -> None:
    """Write a store's entries, conversations and block memory to a file."""
    with reported_failures():
        named = list(dict.fromkeys([*(scope or ()), *_read_list(scopes)]))
        ids = [*(conversation or ()), *_read_list(conversations)]
    if from_url is not None:
        _export_source(file, store, from_url, from_token, named, ids)
    elif ids:
        fail("--conversation and --conversations need --from-url", ExitCode.BAD_INPUT)
    else:
        from memhold.client.transfer.exporting import export_store

        with connect() as client:
            _write(file, export_store(client, store, named))


def _export_source(file: Path, store: str, url: str, token: str | None, scopes: list[str], ids: list[str]) -> None:
    from memhold.client import MemoryClient
    from memhold.client.transfer.importing import check_file
    from memhold.client.transfer.problems import TransferError
    from memhold.client.transfer.reference import export_reference

    # Never MEMHOLD_TOKEN, which is meant for another server.
    if not token:
        fail(f"--from-url needs that server's token, in {_SOURCE_TOKEN}", ExitCode.BAD_INPUT)
    if not scopes and not ids:
        fail("--from-url needs --scope, --scopes, --conversation or --conversations", ExitCode.BAD_INPUT)
    conversations = _scopes_by_conversation(ids, scopes)
    with reported_failures():
        with MemoryClient(url, token, retries=_SOURCE_RETRIES) as client:
            found = _write(file, export_reference(client, store, scopes, conversations))
        if empty := [scope for scope in scopes if scope not in found]:
            remark(f"Nothing was found in {len(empty):,} of the scopes, such as {empty[0]}")
        # The source has its own limits, and now is the time to learn of them.
        try:
            with file.open("rb") as written, progress("Checking", file.stat().st_size) as advance:
                check_file(written, advance)
        except TransferError as error:
            fail(f"the file is whole, but an import will refuse it until this is mended: {error}")


def _write(file: Path, lines: Iterable["Line"]) -> set[str]:
    """Return the scopes in which anything was found."""
    from memhold.client.transfer.writing import write_export

    counts, scopes = Counter[str](), set()

    def counted() -> Iterator["Line"]:
        with progress("Exporting") as advance:
            for line in lines:
                counts[line["type"]] += 1
                scopes.add(line.get("scope", ""))
                advance(1)
                yield line

    write_export(file, counted())
    remark(f"Wrote {file}: " + ", ".join(f"{name} {counts[kind]:,}" for kind, name in _COUNTED.items()))
    return scopes


def _read_list(path: Path | None) -> list[str]:
    if path is None:
        return []
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        fail(f"{path} is not UTF-8 text; save it as UTF-8", ExitCode.BAD_INPUT)
    # An empty list of scopes must not come to mean all of them.
    if not (names := [name for line in text.split("\n") if (name := line.strip())]):
        fail(f"{path} is empty", ExitCode.BAD_INPUT)
    return names


def _scopes_by_conversation(given: list[str], scopes: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in given:
        conversation_id, equals, scope = text.partition("=")
        if not equals and len(scopes) == 1:
            scope = scopes[0]
        if not scope:
            fail(f"name the scope of {conversation_id}, as ID=SCOPE: the server does not tell it", ExitCode.BAD_INPUT)
        if found.setdefault(conversation_id, scope) != scope:
            fail(f"{conversation_id} is given with two scopes", ExitCode.BAD_INPUT)
    return found
