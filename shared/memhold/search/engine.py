"""Puts the parts of search together. Importing this loads numpy."""

from typing import Generic

from memhold.search.embedding.vectors import Embeddings
from memhold.search.finder import Finder
from memhold.search.index.indexer import Indexer
from memhold.search.index.recovery import Recovery
from memhold.search.index.repository import IndexRepository
from memhold.search.index.upkeep import Upkeep
from memhold.search.rebuild import Rebuilder
from memhold.search.snapshot import SnapshotReader
from memhold.search.source import D, Source
from memhold.storage.backend import Backend
from memhold.tenancy.scopes import Scopes


class Engine(Generic[D]):
    def __init__(self, backend: Backend, source: Source[D], scopes: Scopes) -> None:
        self.index = index = IndexRepository(backend)
        self.embeddings = embeddings = Embeddings(backend)
        self.recovery = Recovery(backend, source, index)
        self.indexer = Indexer(backend, source, scopes, index, embeddings, self.recovery)
        self.upkeep = Upkeep(backend.index, index, embeddings.model)
        snapshots = SnapshotReader(backend, source, index, embeddings, self.recovery)
        self.finder = Finder(source, snapshots, embeddings)
        self.rebuilder = Rebuilder(backend, source, index, embeddings, self.indexer, self.upkeep, snapshots)
