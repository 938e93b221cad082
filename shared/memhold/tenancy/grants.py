"""Reading and changing grants. There is a row for each securable and principal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memhold.errors import InvalidParameter
from memhold.storage.backend import Backend
from memhold.storage.table import codec
from memhold.storage.table.base import Delete, Key, OutcomeUnknown, Put, Row, TableError, Write
from memhold.storage.table.retry import retry_conflicts
from memhold.tenancy.keys import grant_keys, grants_partition
from memhold.tenancy.models import GrantChange
from memhold.tenancy.privileges import EVERY_PRIVILEGE, Privilege
from memhold.wire.paging import PageOf, PageTokens, page_size

# At most about 1,300 bytes each, so a page always fits Lambda's reply.
_PAGE = 4000

Grant = tuple[str, list[Privilege]]


def granted(rows: dict[Key, Row], keys: Iterable[Key]) -> frozenset[Privilege]:
    """Return what those of the grants that are among `rows` add up to."""
    privileges = frozenset(privilege for key in keys if key in rows for privilege in _privileges(rows[key]))
    return EVERY_PRIVILEGE if Privilege.ALL in privileges else privileges


@dataclass
class GrantService:
    """A `securable` is one that the gate has found the caller to manage."""

    backend: Backend

    def page(self, securable: str, principal: str | None, size: int | None, token: str | None) -> PageOf[Grant]:
        if principal:
            held = _privileges(self.backend.table.get(*grant_keys([securable], principal)))
            return PageOf([(principal, held)] if held else [])
        tokens, size = PageTokens("grants", securable), page_size(size, default=_PAGE, cap=_PAGE)
        rows = self.backend.table.rows(grants_partition(securable), after=tokens.cursor(token), batch=size + 1)
        return tokens.page(((row.key.sort, _privileges(row)) for row in rows), size, lambda grant: grant[0])

    def update(self, securable: str, changes: Sequence[GrantChange], *, read_back: bool) -> PageOf[Grant]:
        for number, change in enumerate(changes):
            if set(change.add or ()) & set(change.remove or ()):
                raise InvalidParameter(f"changes[{number}]", "must not both add and remove one privilege")
        if changes:
            retry_conflicts(lambda: self._apply(securable, changes))
        self.backend.leases.wait_out()
        try:
            return self.page(securable, None, None, None) if read_back else PageOf([])
        except TableError as error:
            # The grants are written, so the status must not say that nothing was.
            raise OutcomeUnknown("the grants could not be read back") from error

    def _apply(self, securable: str, changes: Sequence[GrantChange]) -> None:
        """Apply all of the changes, in order, or none."""
        keys = {change.principal: grant_keys([securable], change.principal)[0] for change in changes}
        rows = self.backend.table.get_many(keys.values())
        held = {key: set(_privileges(rows.get(key))) for key in keys.values()}
        for change in changes:
            held[keys[change.principal]] = _changed(held[keys[change.principal]], change)
        writes: list[Write] = []
        for key, privileges in held.items():
            stamp = rows[key].stamp if key in rows else None
            writes.append(Put(Row(key, codec.encode(sorted(privileges))), stamp) if privileges else Delete(key, stamp))
        self.backend.table.transact(writes)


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
