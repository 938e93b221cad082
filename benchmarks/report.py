"""Results go to standard output as Markdown, and progress to standard error."""

import sys
from collections.abc import Iterable, Sequence


class Missing(Exception):
    """A section needs something that this machine lacks."""


def progress(text: str) -> None:
    print(f"... {text}", file=sys.stderr, flush=True)


def paragraph(text: str) -> None:
    print(f"{text}\n", flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    paragraph("\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines))


def figure(value: float) -> str:
    """Three digits, which is more than a timing repeats to."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:.1f}" if value >= 9.995 else f"{value:.2f}"


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def _cell(value: object) -> str:
    return figure(value) if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)
