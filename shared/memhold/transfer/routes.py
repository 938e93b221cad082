from memhold.access.caller import Caller
from memhold.fields import Empty
from memhold.stores.models import FullName
from memhold.transfer.models import (
    ImportBlockRecord,
    ImportConversation,
    ImportedEntries,
    ImportedLog,
    ImportEntries,
    ImportPart,
)
from memhold.transfer.service import ImportService
from memhold.urls import IMPORT
from memhold.web.router import Router

router = Router("import")


@router.post(f"{IMPORT}/entries")
def import_entries(
    imports: ImportService, caller: Caller, full_name: FullName, request: ImportEntries
) -> ImportedEntries:
    """Merge entries into a store, with their versions and times. With none, check that an import is allowed."""
    return imports.entries(caller, full_name, request)


@router.post(f"{IMPORT}/conversation")
def import_conversation(
    imports: ImportService, caller: Caller, full_name: FullName, request: ImportConversation
) -> ImportedLog:
    """Merge a conversation and a stretch of its items into a store, with their ids and times."""
    return imports.conversation(caller, full_name, request)


@router.post(f"{IMPORT}/block-record")
def import_block_record(
    imports: ImportService, caller: Caller, full_name: FullName, request: ImportBlockRecord
) -> ImportedLog:
    """Merge a block memory record and a stretch of its messages into a store."""
    return imports.block_record(caller, full_name, request)


@router.post(f"{IMPORT}/part")
def import_part(imports: ImportService, caller: Caller, full_name: FullName, request: ImportPart) -> Empty:
    """Send a piece of an item that is too large for one request."""
    imports.part(caller, full_name, request)
    return Empty()
