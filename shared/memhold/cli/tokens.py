"""`memhold tokens`."""

from typing import Annotated

import typer

from memhold.cli.connection import ExitCode, connect, fail
from memhold.cli.options import Json, Yes, chosen, confirm, group
from memhold.cli.output import print_change, print_list, print_text, remark

app = group("Mint, list and revoke tokens.")

Principal = Annotated[str | None, typer.Option(metavar="NAME", help="Whose token. Only admin may name another.")]


@app.command()
def create(
    principal: Principal = None,
    store: Annotated[str | None, typer.Option(metavar="NAME", help="Bind it to this store.")] = None,
    scope: Annotated[str | None, typer.Option("--scope", metavar="SCOPE", help="Bind it to this user.")] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Bind it to reading.")] = False,
    lifetime: Annotated[int | None, typer.Option(metavar="SECONDS", help="Until revoked, by default.")] = None,
    comment: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    as_json: Json = False,
) -> None:
    """Mint a token. Only its secret goes to standard output."""
    with connect() as client:
        limits = chosen(principal=principal, store=store, scope=scope)
        token = client.create_token(**limits, read_only=read_only, lifetime_seconds=lifetime, comment=comment)
        print_change(token, as_json, f"Minted token {token.token_id} for {token.principal}. It is shown only once.")
        if not as_json:
            print_text(f"{token.token}\n")


@app.command("list")
def list_tokens(principal: Principal = None, as_json: Json = False) -> None:
    """List tokens, without their secrets."""
    with connect() as client:
        print_list(
            client.list_tokens(**chosen(principal=principal)),
            as_json,
            {
                "Id": lambda token: token.token_id,
                "Principal": lambda token: token.principal,
                "Store": lambda token: token.memory_store,
                "Scope": lambda token: "(erased)" if token.scope_erased else token.scope,
                "Read only": lambda token: token.read_only,
                "Expires": lambda token: token.expire_time,
                "Comment": lambda token: token.comment,
            },
            empty="No tokens.",
        )


@app.command()
def revoke(
    token_id: Annotated[str | None, typer.Argument(metavar="ID", help="From `memhold tokens list`.")] = None,
    principal: Annotated[str | None, typer.Option(metavar="NAME", help="Revoke all of this principal's.")] = None,
    yes: Yes = False,
) -> None:
    """Revoke one token, or all of a principal's."""
    with connect() as client:
        if token_id is not None and principal is None:
            # The argument is not repeated, in case it is a secret given by mistake.
            confirm("Revoke this token?", yes)
            client.revoke_token(token_id)
        elif principal is not None and token_id is None:
            confirm(f"Revoke every token of '{principal}'?", yes)
            client.revoke_tokens(principal)
        else:
            fail("give either a token's id or --principal", ExitCode.BAD_INPUT)
        remark("Revoked.")
