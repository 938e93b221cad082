"""Vectors for hybrid search. When the embedder fails, keyword search goes on."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Protocol

import numpy as np

from memhold.backend import Backend
from memhold.entries.paths import ROOT
from memhold.entries.records import StoredEntry
from memhold.logs import log_failure
from memhold.search.segment import Array

MAX_EMBEDDED_CHARS = 2000
# After a failure, so that an outage costs one timeout now and then, not one a search.
PAUSE_MS = 10_000
# A component of a unit vector of a few hundred is seldom over 0.3, so this fills int8 with little clipping.
VECTOR_LENGTH = 400


class Embedder(Protocol):
    name: str  # changes whenever the vectors would
    unrelated: float  # the cosine up to which two texts have nothing to do with each other

    def embed(self, texts: Sequence[str]) -> Array:
        """Return a row for each text."""


def choose_embedder(backend: Backend) -> Embedder | None:
    settings = backend.settings
    if settings.embedder == "local":
        from memhold.search.embedders.local import LocalEmbedder

        return LocalEmbedder(settings.embedding_model)
    if settings.embedder == "bedrock":
        from memhold.search.embedders.bedrock import BedrockEmbedder

        return BedrockEmbedder(settings.embedding_model)
    return None


class Embeddings:
    def __init__(self, backend: Backend) -> None:
        self.embedder = backend.service(choose_embedder)
        self._clock = backend.clock
        self._paused_until = 0

    @property
    def model(self) -> str:
        """A short tag for the manifest. Empty in keyword-only search."""
        return sha256(self.embedder.name.encode()).hexdigest()[:8] if self.embedder else ""

    def is_working(self) -> bool:
        return self.of_query("memory") is not None

    def of_query(self, text: str) -> Array | None:
        """A vector of length 1."""
        vectors = self._embed([text])
        return None if vectors is None else vectors[0]

    def of_entries(self, entries: Sequence[StoredEntry | None]) -> Array | None:
        """A row of int8 for each entry, of about `VECTOR_LENGTH`, and zeros for each None."""
        present = {number: _text(entry) for number, entry in enumerate(entries) if entry} if self.embedder else {}
        vectors = self._embed(list(present.values())) if present else None
        if vectors is None:
            return None
        rows = np.zeros((len(entries), vectors.shape[1]), np.int8)
        rows[list(present)] = np.clip(np.rint(vectors * VECTOR_LENGTH), -127, 127)
        return rows

    def _embed(self, texts: Sequence[str]) -> Array | None:
        if self.embedder is None or self._clock() < self._paused_until:
            return None
        try:
            vectors = self.embedder.embed([text[:MAX_EMBEDDED_CHARS] for text in texts])
        except Exception as error:  # each embedder's library has its own, and none may stop a search
            log_failure("embedding", error)
            self._paused_until = self._clock() + PAUSE_MS
            return None
        unit: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return unit.astype(np.float32)


def _text(entry: StoredEntry) -> str:
    text = "\n".join(filter(str.strip, (entry.description[: MAX_EMBEDDED_CHARS // 2], entry.contents or "")))
    return text or entry.path.removeprefix(ROOT)
