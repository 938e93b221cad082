"""For the commands that open the tables themselves."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memhold.cli.home import home
from memhold.settings import BadSettings, Settings

if TYPE_CHECKING:
    from memhold.storage.backend import Backend

DataFolder = Annotated[
    Path | None,
    typer.Option("--data", metavar="DIR", help="The folder for the embedded tables.", show_default="~/.memhold"),
]
UseDynamoDB = Annotated[
    bool,
    typer.Option("--dynamodb", help="Use the tables MEMHOLD_TABLE and MEMHOLD_INDEX_TABLE, through boto3's settings."),
]


@contextmanager
def plain_failures() -> Iterator[None]:
    """Turn a bad setting, folder or port into one line."""
    try:
        yield
    except (BadSettings, OSError) as error:
        typer.echo(f"memhold: {error}", err=True)
        raise typer.Exit(1) from None


def open_backend(settings: Settings, data: Path | None, *, dynamodb: bool, create_tables: bool = False) -> "Backend":
    """Open the tables and check that they answer."""
    from memhold.runtime.backends import open_embedded
    from memhold.storage.table.base import Damaged, TableError

    if dynamodb:
        return _open_dynamodb(settings, create_tables)
    try:
        return open_embedded(data or home(), settings)
    except Damaged as error:
        raise BadSettings(f"{error}; restore it from a backup, or move the folder away to start empty") from None
    except TableError as error:
        raise BadSettings(f"cannot open the tables in {data or home()}: {error}") from None


def _open_dynamodb(settings: Settings, create_tables: bool) -> "Backend":
    from botocore.exceptions import BotoCoreError, ClientError

    from memhold.runtime.backends import open_dynamodb
    from memhold.storage.keys import HEALTH_PROBE
    from memhold.storage.table.base import TableError
    from memhold.storage.table.dynamodb import DynamoTable
    from memhold.storage.table.dynamodb_setup import has_stream

    try:
        backend = open_dynamodb(settings, create_tables=create_tables)
        for table in (backend.table, backend.index):
            table.get(HEALTH_PROBE)
        if isinstance(backend.table, DynamoTable) and not has_stream(backend.table):
            raise BadSettings(f"{settings.table} has no stream; `memhold serve --dynamodb --create-tables` adds it")
    except (BotoCoreError, ClientError, TableError) as error:
        hint = " (--create-tables makes them)" if "ResourceNotFound" in str(error) else ""
        raise BadSettings(
            f"cannot open the tables {settings.table} and {settings.index_table}{hint}: {error}"
        ) from None
    return backend
