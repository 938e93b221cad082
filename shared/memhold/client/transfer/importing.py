"""Importing a file or a folder. Either is read twice: whole, to check it, and then to send it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import BinaryIO, cast

from memhold.client import MemoryClient
from memhold.client.transfer.lines import Header, ItemLine
from memhold.client.transfer.notes import NotesFolder
from memhold.client.transfer.problems import Problems, TransferError
from memhold.client.transfer.reading import read_export
from memhold.client.transfer.sending import Sender
from memhold.errors import AlreadyExists, NotFound, PermissionDenied
from memhold.tenancy.models import StoreSettings
from memhold.transfer.models import (
    ImportedBlockRecord,
    ImportedConversation,
    ImportedEntry,
    ImportedMessage,
    ImportEntries,
)
from memhold.wire.fields import Model

Advance = Callable[[int], object]
_Owner = ImportedEntry | ImportedConversation | ImportedBlockRecord


def check_file(file: BinaryIO, advance: Advance, scope: str | None = None) -> Header:
    problems = Problems()
    lines = read_export(file, problems, advance)
    header = next(lines, None)
    in_scope = sum(isinstance(line, _Owner) and line.scope == scope for line in lines)
    problems.raise_any()
    if scope is not None and not in_scope:
        raise TransferError(f"the file holds nothing of the scope {scope}; --scope picks one, and renames none")
    return cast(Header, header)


def check_notes(notes: NotesFolder, advance: Advance) -> None:
    problems = Problems()
    for _ in notes.entries(problems):
        advance(1)
    problems.raise_any()


def prepare_store(client: MemoryClient, store: str, settings: StoreSettings) -> bool:
    """Make sure that the token may import into the store. Create it if it is missing, and return whether it was."""
    with suppress(NotFound):
        client.import_entries(store, ImportEntries(entries=[]))
        return False
    try:
        client.create_store(store, **settings.model_dump(include=set(StoreSettings.model_fields)))
    except AlreadyExists:
        return False
    except PermissionDenied as error:
        raise PermissionDenied(f"the store does not exist, and this token cannot create it: {error}") from None
    return True


def send_file(sender: Sender, file: BinaryIO, header: Header, advance: Advance, scope: str | None = None) -> None:
    lines = _of_scope(read_export(file, _Changed(), advance), scope)
    for owner, group in groupby(lines, _Owners()):
        if isinstance(owner, ImportedConversation):
            sender.conversation(owner, (line for line in group if isinstance(line, ItemLine)), header.exported_at)
        elif isinstance(owner, ImportedBlockRecord):
            messages = (line for line in group if isinstance(line, ImportedMessage))
            sender.block_record(owner, messages, header.exported_at)
        else:
            sender.entries(line for line in group if isinstance(line, ImportedEntry))


def send_notes(sender: Sender, notes: NotesFolder, advance: Advance) -> None:
    def counted() -> Iterator[ImportedEntry]:
        for entry in notes.entries(_Changed()):
            advance(1)
            yield entry

    sender.entries(counted())


class _Changed(Problems):
    """For the second reading, where a history with a line left out must not be taken for a whole one."""

    def add(self, problem: str) -> None:
        raise TransferError(problem, "it changed while it was being imported; run the import again")


class _Owners:
    """Gives each line the conversation or block record that it belongs to, and entries None."""

    def __init__(self) -> None:
        self._owner: Model | None = None

    def __call__(self, line: Model) -> Model | None:
        if not isinstance(line, ItemLine | ImportedMessage):
            self._owner = line if isinstance(line, ImportedConversation | ImportedBlockRecord) else None
        return self._owner


def _of_scope(lines: Iterator[Model], scope: str | None) -> Iterator[Model]:
    wanted = True
    for line in lines:
        wanted = scope in (None, line.scope) if isinstance(line, _Owner) else wanted
        if wanted:
            yield line
