"""Printing: tables on a terminal, tab-separated lines in a pipe, or JSON. Remarks and progress go to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from typing import Any, TypeVar

import typer

from memhold.cli.terminal import many_lines, one_line

T = TypeVar("T")

# Rich measures a whole table before it prints a row, so a long listing is printed as several.
_TABLE_ROWS = 1000
_EXCERPT_CHARACTERS = 160
_GAP = 2
_NARROWEST_LAST_COLUMN = 16


def remark(text: str) -> None:
    typer.echo(one_line(text), err=True)


def print_text(text: str) -> None:
    """Print stored text: byte for byte into a pipe, and made harmless on a terminal."""
    if sys.stdout.isatty():
        typer.echo(many_lines(text).removesuffix("\n"))
    else:
        typer.echo(text.encode(), nl=False)


def print_json(value: Any) -> None:
    print_text(_to_json(value) + "\n")


def print_record(record: Any, as_json: bool) -> None:
    """Print one model, a field a line."""
    if as_json:
        print_json(record)
    else:
        _print_rows([(name, _cell(value)) for name, value in record if value is not None])


def print_change(record: Any, as_json: bool, sentence: str) -> None:
    if as_json:
        print_json(record)
    else:
        remark(sentence)


def print_list(items: Iterable[T], as_json: bool, columns: Mapping[str, Callable[[T], object]], *, empty: str) -> None:
    """Print a listing as it arrives."""
    if as_json:
        print_json_list(items)
        return
    rows, printed = (tuple(_cell(value(item)) for value in columns.values()) for item in items), False
    while batch := list(islice(rows, _TABLE_ROWS)):
        _print_rows(batch, tuple(columns))
        printed = True
    if not printed:
        remark(empty)


def print_json_list(items: Iterable[Any]) -> None:
    before = "[\n"
    for item in items:
        _write_json(before + _to_json(item))
        before = ",\n"
    _write_json("\n]\n" if before == ",\n" else "[]\n")


def excerpt(text: str | None) -> str:
    words = " ".join((text or "").split())
    return words if len(words) <= _EXCERPT_CHARACTERS else words[: _EXCERPT_CHARACTERS - 1] + "…"


def time_text(time: datetime) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%SZ")


def _to_json(value: Any) -> str:
    def plain(model: Any) -> Any:
        return model.model_dump(mode="json", exclude_none=True, by_alias=True)

    # JSON leaves some control characters as they are, so a terminal gets them all as escapes.
    return json.dumps(value, default=plain, ensure_ascii=sys.stdout.isatty())


def _write_json(text: str) -> None:
    typer.echo(text.encode(), nl=False)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return time_text(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return "" if value is None else one_line(str(value))


def _print_rows(rows: list[tuple[str, ...]], headings: tuple[str, ...] = ()) -> None:
    if not sys.stdout.isatty():
        print_text("".join("\t".join(row) + "\n" for row in rows))
        return
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console()
    # Only the last column wraps: the others hold ids and paths, which one copies into the next command.
    *whole, _ = zip(*rows, headings or rows[0], strict=True)
    needed = sum(max(map(cell_len, column)) + _GAP for column in whole) + _NARROWEST_LAST_COLUMN
    if headings and needed > console.width:
        width = max(map(len, headings)) + _GAP
        records = (
            [f"{name:{width}}{cell}\n" for name, cell in zip(headings, row, strict=True) if cell] for row in rows
        )
        print_text("\n".join(map("".join, records)))
        return
    table = Table(box=None, pad_edge=False, show_header=bool(headings))
    for number, heading in enumerate(headings or ("", "")):
        table.add_column(heading, overflow="fold", no_wrap=number < len(whole))
    for row in rows:
        # As Text, since Rich reads a plain string as markup.
        table.add_row(*map(Text, row))
    console.print(table)


@contextmanager
def progress(title: str, total: int | None = None) -> Iterator[Callable[[int], object]]:
    """Yield the function that moves the bar on. Without a total, the bar shows a count of lines."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn, TimeRemainingColumn

    figures = (
        ("{task.completed:,.0f} lines", TimeElapsedColumn())
        if total is None
        else (TaskProgressColumn(), TimeRemainingColumn())
    )
    with Progress(title, BarColumn(), *figures, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=total)
        yield lambda amount: bar.advance(task, amount)
