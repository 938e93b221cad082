"""Options that several commands share, and asking before something is destroyed."""

import sys
from typing import Annotated, Any

import typer

from memhold.cli.connection import fail
from memhold.cli.terminal import one_line

StoreName = Annotated[str, typer.Argument(metavar="STORE", help="catalog.schema.name")]
Store = Annotated[str, typer.Option("--store", metavar="NAME", help="The store, as catalog.schema.name.")]
Scope = Annotated[
    str | None,
    typer.Option("--scope", metavar="SCOPE", help="The user whose memory it is. A bound token supplies its own."),
]
PathPrefix = Annotated[str | None, typer.Option("--prefix", metavar="TEXT", help="Only paths that start with this.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def group(summary: str) -> typer.Typer:
    return typer.Typer(help=summary, no_args_is_help=True)


def chosen(**options: Any) -> dict[str, Any]:
    """Keep the options that were given. An empty one stays, to be refused: dropping it would widen the call."""
    return {name: value for name, value in options.items() if value is not None}


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    typer.echo(f"{one_line(question)} [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline()
    if not sys.stdin.isatty():
        typer.echo(err=True)
    if answer.strip().lower() not in ("y", "yes"):
        fail("not confirmed, so nothing was changed (--yes skips the question)")
