"""Progress bars for export and import. They show on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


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
