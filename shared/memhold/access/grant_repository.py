"""Stored grants: a row for each securable and principal."""

from collections.abc import Iterable, Iterator, Sequence

from memhold.access.models import GrantChange
from memhold.access.privileges import EVERY_PRIVILEGE, Privilege
from memhold.backend import Backend
from memhold.table import codec
from memhold.table.base import Delete, Key, Put, Row, Write
from memhold.table.retry import retry_conflicts


def grants_partition(securable: str) -> str:
    return f"grants#{securable}"


def grant_keys(securables: Iterable[str], principal: str) -> list[Key]:
    return [Key(grants_partition(securable), principal) for securable in securables]


def granted(rows: dict[Key, Row], keys: Iterable[Key]) -> frozenset[Privilege]:
    """Return what those of the grants that are among `rows` add up to."""
    privileges = frozenset(privilege for key in keys if key in rows for privilege in _privileges(rows[key]))
    return EVERY_PRIVILEGE if Privilege.ALL in privileges else privileges


class GrantRepository:
    def __init__(self, backend: Backend) -> None:
        self._table = backend.table

    def walk(self, securable: str, *, after: str | None, batch: int) -> Iterator[tuple[str, list[Privilege]]]:
        return (
            (row.key.sort, _privileges(row))
            for row in self._table.rows(grants_partition(securable), after=after, batch=batch)
        )

    def find(self, securable: str, principal: str) -> list[Privilege]:
        return _privileges(self._table.get(Key(grants_partition(securable), principal)))

    def change(self, securable: str, changes: Sequence[GrantChange]) -> None:
        """Apply all of the changes, in order, or none."""
        keys = {change.principal: Key(grants_partition(securable), change.principal) for change in changes}

        def attempt() -> None:
            rows = self._table.get_many(keys.values())
            held = {key: set(_privileges(rows.get(key))) for key in keys.values()}
            for change in changes:
                held[keys[change.principal]] = _changed(held[keys[change.principal]], change)
            writes: list[Write] = []
            for key, privileges in held.items():
                stamp = rows[key].stamp if key in rows else None
                writes.append(
                    Put(Row(key, codec.encode(sorted(privileges))), stamp) if privileges else Delete(key, stamp)
                )
            self._table.transact(writes)

        if changes:
            retry_conflicts(attempt)


def _changed(held: set[Privilege], change: GrantChange) -> set[Privilege]:
    removed = set(change.remove or ())
    if Privilege.ALL in removed:
        held = set()
    elif removed and Privilege.ALL in held:
        # Or the revoke would report success and take nothing away.
        held = set(EVERY_PRIVILEGE - {Privilege.ALL})
    return held - removed | set(change.add or ())


def _privileges(row: Row | None) -> list[Privilege]:
    return codec.decode(row.data, list[Privilege]) if row else []
