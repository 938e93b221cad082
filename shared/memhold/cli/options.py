"""Options that several commands share, and asking before something is destroyed."""

import json
import sys
from datetime import datetime
from typing import Annotated, Any, Literal

import typer

from memhold.cli.connection import ExitCode, fail, reported_failures, variable
from memhold.cli.terminal import one_line


def _default_store() -> str:
    with reported_failures():
        return variable("MEMHOLD_STORE") or fail("give --store, or set MEMHOLD_STORE", ExitCode.BAD_INPUT)


StoreName = Annotated[str, typer.Argument(metavar="STORE", help="catalog.schema.name")]
Store = Annotated[
    str,
    typer.Option(
        "--store",
        metavar="NAME",
        default_factory=_default_store,
        show_default=False,
        help="The store, as catalog.schema.name. By default, MEMHOLD_STORE.",
    ),
]
Scope = Annotated[
    str | None,
    typer.Option("--scope", metavar="SCOPE", help="The user whose memory it is. A bound token supplies its own."),
]
PathPrefix = Annotated[str | None, typer.Option("--prefix", metavar="TEXT", help="Only paths that start with this.")]
Query = Annotated[list[str], typer.Argument(metavar="QUERY", help="Keywords or a whole question.")]
TopK = Annotated[int | None, typer.Option(min=1, metavar="N", help="How many results, at most 50.")]
Filter = Annotated[
    str | None, typer.Option("--filter", metavar="JSON", help='Only what passes, such as {"metadata.tags": "billing"}.')
]
Mode = Annotated[Literal["hybrid", "keyword"] | None, typer.Option(help="With keyword, meaning is not used.")]
MinRelevance = Annotated[float | None, typer.Option(metavar="0..1", help="Leave out what is less relevant.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def group(summary: str) -> typer.Typer:
    return typer.Typer(help=summary, no_args_is_help=True)


def chosen(**options: Any) -> dict[str, Any]:
    """Keep the options that were given. An empty one stays, to be refused: dropping it would widen the call."""
    return {name: value for name, value in options.items() if value is not None}


def json_object(option: str, text: str | None) -> dict[str, Any] | None:
    if text is None:
        return None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        fail(f"{option} must be a JSON object", ExitCode.BAD_INPUT)
    return value


def zoned_time(option: str, text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        time = None
    if time is None or time.tzinfo is None:
        fail(f"{option} must be a time with its zone, such as 2030-01-31T09:00:00Z", ExitCode.BAD_INPUT)
    return time


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    typer.echo(f"{one_line(question)} [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline()
    if not sys.stdin.isatty():
        typer.echo(err=True)
    if answer.strip().lower() not in ("y", "yes"):
        fail("not confirmed, so nothing was changed (--yes skips the question)")
