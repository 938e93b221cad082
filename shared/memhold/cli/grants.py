"""`memhold grants`."""

from typing import TYPE_CHECKING, Annotated

import typer

from memhold.cli.connection import ExitCode, connect, fail
from memhold.cli.options import Json, Yes, chosen, confirm, group
from memhold.cli.output import print_list, remark
from memhold.tenancy.privileges import Privilege

if TYPE_CHECKING:
    from memhold.client.access import Securable

app = group("Give and take privileges on a store, a schema or a catalog.")

Target = Annotated[str, typer.Argument(metavar="NAME", help="catalog, catalog.schema or catalog.schema.store.")]
Privileges = Annotated[
    list[str], typer.Argument(metavar="PRIVILEGE...", help=f"{', '.join(Privilege)}. Or read, write, create, all.")
]

_KINDS: tuple["Securable", ...] = ("catalog", "schema", "memory_store")


@app.command("list")
def list_grants(
    name: Target,
    principal: Annotated[str | None, typer.Option(metavar="NAME", help="Only this principal's.")] = None,
    as_json: Json = False,
) -> None:
    """List the grants made directly on it. Those on its schema and catalog also apply."""
    with connect() as client:
        print_list(
            client.list_grants(_kind(name), name, **chosen(principal=principal)),
            as_json,
            {"Principal": lambda grant: grant.principal, "Privileges": lambda grant: ", ".join(grant.privileges)},
            empty="No grants.",
        )


@app.command()
def add(name: Target, principal: str, privileges: Privileges) -> None:
    """Give a principal privileges."""
    added = _spelled_out(privileges)
    with connect() as client:
        client.update_grants(_kind(name), name, principal, add=added)
        remark(f"Gave '{principal}' {', '.join(added)} on {name}.")


@app.command()
def remove(name: Target, principal: str, privileges: Privileges, yes: Yes = False) -> None:
    """Take privileges from a principal."""
    removed = _spelled_out(privileges)
    with connect() as client:
        confirm(f"Take {', '.join(removed)} on {name} from '{principal}'?", yes)
        client.update_grants(_kind(name), name, principal, remove=removed)
        # Taking READ from a holder of ALL_PRIVILEGES changes nothing, so say what is left.
        left = [
            held for grant in client.list_grants(_kind(name), name, principal=principal) for held in grant.privileges
        ]
        remark(f"Directly on {name}, '{principal}' now holds {', '.join(left) or 'nothing'}.")


def _kind(name: str) -> "Securable":
    return _KINDS[min(name.count("."), 2)]


def _spelled_out(words: list[str]) -> list[Privilege]:
    known = {spelling: privilege for privilege in Privilege for spelling in (privilege.name, privilege.value)}
    try:
        return [known[word.upper().replace(" ", "_")] for word in words]
    except KeyError as error:
        fail(f"{error} is not one of {', '.join(Privilege)}", ExitCode.BAD_INPUT)
