"""`memhold reindex`."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from memhold.cli.home import home
from memhold.cli.stack import StackName, find_stack
from memhold.cli.tables import DataFolder, UseDynamoDB, open_backend, plain_failures
from memhold.settings import BadSettings, Settings

if TYPE_CHECKING:
    from memhold.storage.backend import Backend


def reindex(
    data: DataFolder = None,
    dynamodb: UseDynamoDB = False,
    stack: StackName = None,
    semantic: Annotated[bool, typer.Option("--semantic", help="Embed too, for `serve --semantic`.")] = False,
) -> None:
    """Rebuild the search index, and do what a lost stream left undone. Servers can go on serving meanwhile."""
    from memhold.storage.table.base import TableError

    with plain_failures():
        settings = find_stack(stack).settings if stack else Settings.from_environment()
        dynamodb = dynamodb or bool(stack)
        if semantic:
            settings = replace(settings, embedder="local")
        if not dynamodb and not ((data or home()) / "memhold.db").exists():
            raise BadSettings(f"{data or home()} holds no tables; give the server's folder with --data")
        backend = open_backend(settings, data, dynamodb=dynamodb)
        try:
            entries, scopes = _rebuild(backend)
        except TableError as error:
            raise BadSettings(f"the reindex stopped, and is safe to run again: {error}") from None
    typer.echo(f"Indexed {entries:,} entries in {scopes:,} scopes.")


def _rebuild(backend: "Backend") -> tuple[int, int]:
    from memhold.runtime.wiring import Services
    from memhold.runtime.worker import Worker
    from memhold.search.index.jobs import queue_embedding

    services = Services(backend)
    worker, engine = Worker(services), services.search.engine
    if backend.settings.embedder and not engine.embeddings.is_working():
        raise BadSettings("the embedder does not answer, so nothing was changed")
    entries, spaces = 0, []
    for space in worker.spaces():
        entries += engine.rebuilder.reindex(space)
        engine.rebuilder.reindex(space.for_messages)
        worker.repair(space)
        spaces.append(space)
    worker.sweep(math.inf)
    # A deployment whose embedder is not this command's makes its own vectors again.
    for indexed in (each for space in spaces for each in space.indexed):
        queue_embedding(backend, indexed)
    if worker.jobs.failed:
        raise BadSettings(f"the index is rebuilt, but {worker.jobs.failed} background jobs failed and stay queued")
    return entries, len(spaces)
