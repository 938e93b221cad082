"""`memhold backup`."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from memhold.cli.home import TOKEN_FILE, home
from memhold.cli.tables import DataFolder, plain_failures
from memhold.settings import BadSettings


def backup(
    target: Annotated[Path, typer.Argument(metavar="TARGET", help="A new or empty folder.")], data: DataFolder = None
) -> None:
    """Copy an embedded server's data as of one moment, while it runs. `memhold serve --data TARGET` opens the copy."""
    from memhold.runtime.backends import MAIN_FILE
    from memhold.storage.keys import FRESH_COPY
    from memhold.storage.table.base import Row, TableError
    from memhold.storage.table.sqlite import copy_file

    source, target = data or home(), target.resolve()
    with plain_failures():
        if not (source / MAIN_FILE).is_file() or not (source / MAIN_FILE).stat().st_size:
            raise BadSettings(f"{source} holds no tables; give the server's folder with --data")
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise BadSettings(f"{target} is not an empty folder; a backup replaces nothing")
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The index is left out: it cannot be copied as of the same moment, and the server builds it again.
        with tempfile.TemporaryDirectory(dir=target, prefix=".partial-") as folder:
            (draft := Path(folder, MAIN_FILE)).touch(mode=0o600)
            try:
                copy_file(source / MAIN_FILE, draft, Row(FRESH_COPY, b""))
            except TableError as error:
                raise BadSettings(f"no backup was made in {target}: {error}") from None
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            if (source / TOKEN_FILE).exists():
                shutil.copy(source / TOKEN_FILE, target)
            draft.replace(target / MAIN_FILE)
    typer.echo(f"Copied {source} to {target}.", err=True)
