"""Removing what a TTL delete left behind when its stream record was lost."""

import time
from itertools import chain

from memhold.backend import Backend
from memhold.entries.moves import moves
from memhold.entries.records import StoredEntry
from memhold.scopes.blobs import chunk_origin
from memhold.scopes.space import Section, Space
from memhold.settings import SETTLE_SECONDS
from memhold.table import codec
from memhold.table.base import Key

_HALF_TRANSACTION_SECONDS = 1.0


def repair_entries(backend: Backend, space: Space) -> None:
    if orphans := _orphans(backend, space):
        # Twice, since one walk can see an entry's new row and not yet the version that it replaced.
        time.sleep(_HALF_TRANSACTION_SECONDS)
        backend.table.erase(list(orphans & _orphans(backend, space)))


def _orphans(backend: Backend, space: Space) -> set[Key]:
    table = backend.table
    settled = backend.clock() - SETTLE_SECONDS * 1000
    live: set[str] = set()
    used: set[Key] = set()
    # In this order, since a delete carries an entry from the first to the second.
    for row in chain(table.rows(space.id), table.rows(space.partition(Section.TRASH))):
        entry = codec.decode(row.data, StoredEntry)
        live.add(entry.id)
        used.update(entry.blob.keys(space) if entry.blob else ())
    moved = {move.entry_id for move in moves(table, space)}

    orphans: set[Key] = set()
    for row in table.rows(space.partition(Section.HISTORY)):
        version = codec.decode(row.data, StoredEntry)
        if version.id in live or version.id in moved or (version.replaced_at or 0) > settled:
            used.update(version.blob.keys(space) if version.blob else ())
        else:
            orphans.add(row.key)
    for row in table.rows(space.partition(Section.BLOBS)):
        owner, written_ms = chunk_origin(row.key)
        if ":" not in owner and owner not in moved and row.key not in used and written_ms <= settled:
            orphans.add(row.key)
    return orphans
