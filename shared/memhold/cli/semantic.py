"""What `memhold serve` does first when it has an embedder."""

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from memhold.backend import Backend


def prepare_embedder(backend: "Backend") -> None:
    """Load the model before any request has to wait for it, and queue vectors for what was saved without them."""
    from memhold.search.embedding import Embeddings
    from memhold.search.rebuild import Rebuilder
    from memhold.worker.worker import Worker

    embeddings = backend.service(Embeddings)
    typer.echo("Loading the embedding model. A local one is downloaded the first time.", err=True)
    if not embeddings.is_working():
        typer.echo("memhold: the embedding model does not answer; search uses keywords alone until it does", err=True)
    for space in backend.service(Worker).spaces():
        backend.service(Rebuilder).queue_missing_vectors(space)
