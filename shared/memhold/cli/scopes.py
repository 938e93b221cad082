"""`memhold scopes` and `memhold erase`."""

from typing import Annotated, Any

import typer

from memhold.cli.connection import ExitCode, connect, fail
from memhold.cli.options import Json, Store, Yes, confirm
from memhold.cli.output import print_list, remark
from memhold.errors import InvalidParameter, MemholdError


def scopes(
    store: Store,
    prefix: Annotated[str | None, typer.Option(metavar="TEXT", help="Only scopes that start with this.")] = None,
    as_json: Json = False,
) -> None:
    """List the users who have memories in a store."""
    with connect() as client:
        print_list(client.list_scopes(store, prefix=prefix), as_json, {"Scope": str}, empty="No scopes.")


def erase(
    scope: Annotated[str, typer.Option("--scope", metavar="SCOPE", help="The user to erase.")],
    store: Annotated[str | None, typer.Option(metavar="NAME", help="The store to erase them from.")] = None,
    all_stores: Annotated[bool, typer.Option("--all-stores", help="Every store that the token can read.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Erase one user: entries, history, conversations and block memory."""
    # MEMHOLD_STORE does not count: a variable left over in a shell must not choose what is erased for good.
    if all_stores == (store is not None):
        fail("give either --store or --all-stores", ExitCode.BAD_INPUT)
    with connect() as client:
        stores = [store] if store is not None else [found.full_name for found in client.list_stores()]
        if not stores:
            fail("this token can read no store, so nothing was erased", ExitCode.NOT_FOUND)
        place = store or f"every store that this token can read ({len(stores)})"
        confirm(f"Erase all memory of '{scope}' from {place} on {client.url}? This cannot be undone.", yes)
        outcomes: list[dict[str, Any]] = []
        for name in stores:
            try:
                outcomes.append({"store": name, "existed": client.erase_scope(name, scope)})
            except MemholdError as error:
                # One store's refusal must not leave the user in all the stores after it.
                if not all_stores or isinstance(error, InvalidParameter):
                    raise
                outcomes.append({"store": name, "error": str(error)})
        print_list(outcomes, as_json, {"Store": lambda outcome: outcome["store"], "Result": _result}, empty="")
        if failed := sum("error" in outcome for outcome in outcomes):
            fail(f"the erase failed in {failed} of {len(stores)} stores; it is safe to run again")
        if all_stores:
            remark("Only stores that this token can read were covered. The admin's token reads all.")


def _result(outcome: dict[str, Any]) -> str:
    if "error" in outcome:
        return f"FAILED: {outcome['error']}"
    return "erased" if outcome["existed"] else "held nothing"
