"""Reading and changing grants."""

from memhold.access.caller import Caller
from memhold.access.gate import Gate
from memhold.access.grant_repository import GrantRepository
from memhold.access.models import Assignment, GetGrants, Grants, UpdateGrants
from memhold.access.privileges import Privilege, catalog_chain, schema_chain, store_securable
from memhold.backend import Backend
from memhold.errors import InvalidParameter
from memhold.paging import Listing, page_size, take_page
from memhold.stores.models import check_name
from memhold.table.base import OutcomeUnknown, TableError

# At most about 1,300 bytes each, so a page always fits Lambda's reply.
_PAGE = 4000
_NAME_PARTS = {"catalog": 1, "schema": 2, "memory_store": 3}


class GrantService:
    def __init__(self, backend: Backend) -> None:
        self._gate = backend.service(Gate)
        self._grants = backend.service(GrantRepository)
        self._leases = backend.leases

    def get(self, caller: Caller, kind: str, name: str, request: GetGrants) -> Grants:
        return self._page(self._managed(caller, kind, name), request)

    def update(self, caller: Caller, kind: str, name: str, request: UpdateGrants) -> Grants:
        securable = self._managed(caller, kind, name)
        for number, change in enumerate(request.changes):
            if set(change.add or ()) & set(change.remove or ()):
                raise InvalidParameter(f"changes[{number}]", "must not both add and remove one privilege")
        self._grants.change(securable, request.changes)
        self._leases.wait_out()
        if request.omit_permissions_in_response:
            return Grants(privilege_assignments=[])
        try:
            return self._page(securable, GetGrants())
        except TableError as error:
            # The grants are written, so the status must not say that nothing was.
            raise OutcomeUnknown("the grants could not be read back") from error

    def _managed(self, caller: Caller, kind: str, name: str) -> str:
        try:
            name = check_name(name, _NAME_PARTS[kind])
        except ValueError as error:
            raise InvalidParameter("name", str(error)) from None
        if kind == "memory_store":
            return store_securable(self._gate.open_store(caller, name, Privilege.MANAGE).store.id)
        chain = schema_chain(name) if kind == "schema" else catalog_chain(name)
        self._gate.open_namespace(caller, chain, Privilege.MANAGE)
        return chain[0]

    def _page(self, securable: str, request: GetGrants) -> Grants:
        listing = Listing("grants", securable)
        if request.principal:
            page, more = [(request.principal, self._grants.find(securable, request.principal))], False
        else:
            size = page_size(request.max_results, default=_PAGE, cap=_PAGE)
            page, more = take_page(
                self._grants.walk(securable, after=listing.cursor(request.page_token), batch=size + 1), size
            )
        return Grants(
            privilege_assignments=[
                Assignment(principal=principal, privileges=held) for principal, held in page if held
            ],
            next_page_token=listing.token(page[-1][0]) if more else None,
        )
