"""Puts the parts of search together. Importing this loads numpy."""

from memhold.search.embedding.vectors import Embeddings
from memhold.search.finder import Finder
from memhold.search.index.indexer import Indexer
from memhold.search.index.recovery import Recovery
from memhold.search.index.repository import IndexRepository
from memhold.search.index.upkeep import Upkeep
from memhold.search.rebuild import Rebuilder
from memhold.search.snapshot import SnapshotReader
from memhold.search.source import Sources
from memhold.storage.backend import Backend
from memhold.tenancy.scopes import Scopes


class Engine:
    def __init__(self, backend: Backend, sources: Sources, scopes: Scopes) -> None:
        self.index = index = IndexRepository(backend)
        self.embeddings = embeddings = Embeddings(backend)
        self.recovery = Recovery(backend, sources, index)
        self.indexer = Indexer(backend, sources, scopes, index, embeddings, self.recovery)
        self.upkeep = Upkeep(backend.index, index, embeddings.model)
        snapshots = SnapshotReader(backend, sources, index, embeddings, self.recovery)
        self.finder = Finder(sources, snapshots, embeddings)
        self.rebuilder = Rebuilder(backend, sources, index, embeddings, self.indexer, self.upkeep, snapshots)
