"""`memhold import`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memhold.cli.connection import ExitCode, connect, fail
from memhold.cli.options import Store
from memhold.cli.output import progress, remark

if TYPE_CHECKING:
    from memhold.client import MemoryClient
    from memhold.client.transfer.sending import Sender
    from memhold.tenancy.models import StoreSettings

_SKIPPED_SHOWN = 5


def import_(
    source: Annotated[Path, typer.Argument(metavar="FILE|FOLDER", help="An export, or Markdown and text notes.")],
    store: Store,
    scope: Annotated[
        str | None,
        typer.Option("--scope", metavar="SCOPE", help="Whose notes they are. Of a file, import only this scope."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the store's own changes too.")] = False,
) -> None:
    """Merge an export, or a folder of notes, into a store. It is safe to run again."""
    from memhold.client.transfer.sending import Sender

    with connect() as client:
        sender = Sender(client, store, remark, overwrite=overwrite)
        try:
            (_import_notes if source.is_dir() else _import_file)(client, sender, store, scope, source)
        finally:
            for line in sender.report.summary():
                typer.echo(line)
    if sender.report.kept:
        remark("What was kept differs from the import. To replace it, run the import again with --overwrite.")
    if sender.report.refused:
        fail(f"all was imported but the {sender.report.refused:,} named above", ExitCode.CONFLICT)


def _import_file(client: "MemoryClient", sender: "Sender", store: str, scope: str | None, path: Path) -> None:
    from memhold.client.transfer.importing import check_file, send_file

    size = path.stat().st_size
    if not path.is_file():
        fail(f"{path} is not a regular file, and an import reads its file twice", ExitCode.BAD_INPUT)
    with path.open("rb") as file:
        with _checking(path), progress("Checking", size) as advance:
            header = check_file(file, advance, scope)
        _prepare(client, store, header.store)
        file.seek(0)
        with progress("Importing", size) as advance:
            send_file(sender, file, header, advance, scope)
    if not any(sender.report.summary()):
        remark(f"{path} holds no data")


def _import_notes(client: "MemoryClient", sender: "Sender", store: str, scope: str | None, folder: Path) -> None:
    from memhold.client.transfer.importing import check_notes, send_notes
    from memhold.client.transfer.notes import SUFFIXES, NotesFolder
    from memhold.tenancy.models import StoreSettings
    from memhold.wire.fields import check_id

    if scope is None:
        fail("a folder of notes needs --scope, the user whose notes they are", ExitCode.BAD_INPUT)
    try:
        check_id(scope)
    except ValueError as error:
        fail(f"--scope {error}", ExitCode.BAD_INPUT)
    notes = NotesFolder(folder, scope)
    if skipped := notes.skipped:
        names = ", ".join(map(str, skipped[:_SKIPPED_SHOWN])) + (", ..." if len(skipped) > _SKIPPED_SHOWN else "")
        remark(f"Skipped links, and files that are not notes ({len(skipped):,}): {names}")
    if not notes.notes:
        fail(f"{folder} holds no notes: their names end in {', '.join(SUFFIXES)}", ExitCode.BAD_INPUT)
    with _checking(folder), progress("Checking", len(notes.notes)) as advance:
        check_notes(notes, advance)
    _prepare(client, store, StoreSettings())
    with progress("Importing", len(notes.notes)) as advance:
        send_notes(sender, notes, advance)


def _prepare(client: "MemoryClient", store: str, settings: "StoreSettings") -> None:
    from memhold.client.transfer.importing import prepare_store

    if prepare_store(client, store, settings):
        remark(f"Created the store {store}")


@contextmanager
def _checking(source: Path) -> Iterator[None]:
    from memhold.client.transfer.problems import TransferError

    try:
        yield
    except TransferError as error:
        for line in error.lines:
            remark(f"{source}: {line}")
        fail("nothing was imported", ExitCode.BAD_INPUT)
