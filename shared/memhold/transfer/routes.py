"""These share a Lambda function with the stores, whose start must not pay for them: annotations are read lazily."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memhold import transfer
from memhold.access.caller import Caller
from memhold.fields import Empty
from memhold.stores.models import FullName
from memhold.urls import IMPORT
from memhold.web.router import Router

if TYPE_CHECKING:
    import memhold.transfer.models
    import memhold.transfer.service  # noqa: F401

router = Router("import")


@router.post(f"{IMPORT}/entries")
def import_entries(
    imports: transfer.service.ImportService, caller: Caller, full_name: FullName, request: transfer.models.ImportEntries
) -> transfer.models.ImportedEntries:
    """Merge entries into a store, with their versions and times. With none, check that an import is allowed."""
    return imports.entries(caller, full_name, request)


@router.post(f"{IMPORT}/conversation")
def import_conversation(
    imports: transfer.service.ImportService,
    caller: Caller,
    full_name: FullName,
    request: transfer.models.ImportConversation,
) -> transfer.models.ImportedLog:
    """Merge a conversation and a stretch of its items into a store, with their ids and times."""
    return imports.conversation(caller, full_name, request)


@router.post(f"{IMPORT}/block-record")
def import_block_record(
    imports: transfer.service.ImportService,
    caller: Caller,
    full_name: FullName,
    request: transfer.models.ImportBlockRecord,
) -> transfer.models.ImportedLog:
    """Merge a block memory record and a stretch of its messages into a store."""
    return imports.block_record(caller, full_name, request)


@router.post(f"{IMPORT}/part")
def import_part(
    imports: transfer.service.ImportService, caller: Caller, full_name: FullName, request: transfer.models.ImportPart
) -> Empty:
    """Send a piece of an item that is too large for one request."""
    imports.part(caller, full_name, request)
    return Empty()
