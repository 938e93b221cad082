"""The routes that `memhold import` calls."""

from collections.abc import Callable
from typing import Annotated

from memhold.api.http.router import From, Router
from memhold.tenancy.access import ScopeAccess
from memhold.tenancy.gate import Gate
from memhold.tenancy.identity import Caller
from memhold.tenancy.models import FullName
from memhold.tenancy.privileges import Privilege
from memhold.transfer import models
from memhold.transfer.service import ImportService
from memhold.wire.fields import Empty
from memhold.wire.urls import IMPORT

router = Router("import")

_NEEDS = (Privilege.MANAGE, Privilege.WRITE)


def _opener(gate: Gate, caller: Caller, full_name: FullName) -> Callable[[str], ScopeAccess]:
    return lambda scope: gate.open_scope(caller, full_name, scope, *_NEEDS)


OpenScope = Annotated[Callable[[str], ScopeAccess], From(_opener)]


@router.post(f"{IMPORT}/entries")
def import_entries(
    gate: Gate, caller: Caller, full_name: FullName, request: models.ImportEntries, imports: ImportService
) -> models.ImportedEntries:
    """Merge entries into a store, with their versions and times. With none, check that an import is allowed."""
    for need in () if request.entries else _NEEDS:
        gate.open_store(caller, full_name, need)
    # Before any write, so that a refusal means that nothing was written.
    identity = gate.identify(caller)
    for entry in request.entries:
        identity.confine_scope(entry.scope)
    return models.ImportedEntries(outcomes=imports.entries(_opener(gate, caller, full_name), request))


@router.post(f"{IMPORT}/conversation")
def import_conversation(
    open_scope: OpenScope, request: models.ImportConversation, imports: ImportService
) -> models.ImportedLog:
    """Merge a conversation and a stretch of its items into a store, with their ids and times."""
    return imports.conversation(open_scope(request.conversation.scope), request)


@router.post(f"{IMPORT}/block-record")
def import_block_record(
    open_scope: OpenScope, request: models.ImportBlockRecord, imports: ImportService
) -> models.ImportedLog:
    """Merge a block memory record and a stretch of its messages into a store."""
    return imports.block_record(open_scope(request.record.scope), request)


@router.post(f"{IMPORT}/part")
def import_part(open_scope: OpenScope, request: models.ImportPart, imports: ImportService) -> Empty:
    """Send a piece of an item that is too large for one request."""
    imports.part(open_scope(request.scope), request)
    return Empty()
