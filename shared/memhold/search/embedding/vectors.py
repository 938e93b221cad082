"""Vectors for hybrid search. When the embedder fails, keyword search goes on."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Protocol

import numpy as np

from memhold.logs import log_failure
from memhold.search.arrays import Array
from memhold.search.embedding.partial import PartlyEmbedded
from memhold.search.source import Document
from memhold.settings import Settings
from memhold.storage.backend import Backend
from memhold.storage.troubles import Trouble

MAX_EMBEDDED_CHARS = 2000
# After a failure, so that an outage costs one timeout now and then, not one a search.
PAUSE_MS = 10_000
# While batches get nowhere, the pause between them doubles up to this.
_LONGEST_PAUSE_MS = 160_000
# A component of a unit vector of a few hundred is seldom over 0.3, so this fills int8 with little clipping.
VECTOR_LENGTH = 400


class Embedder(Protocol):
    name: str  # changes whenever the vectors would
    unrelated: float  # the cosine up to which two texts have nothing to do with each other

    def embed(self, texts: Sequence[str]) -> Array:
        """Return a row for each text."""


def _choose_embedder(settings: Settings) -> Embedder | None:
    if settings.embedder == "local":
        from memhold.search.embedding.local import LocalEmbedder

        return LocalEmbedder(settings.embedding_model)
    if settings.embedder == "bedrock":
        from memhold.search.embedding.bedrock import BedrockEmbedder

        return BedrockEmbedder(settings.embedding_model)
    return None


class Embeddings:
    def __init__(self, backend: Backend) -> None:
        self.embedder = _choose_embedder(backend.settings)
        self._clock = backend.clock
        self._troubles = backend.troubles
        self._queries_resume_ms = self._batches_resume_ms = 0
        self._batch_pause_ms = PAUSE_MS

    @property
    def model(self) -> str:
        """A short tag for the manifest. Empty in keyword-only search."""
        return sha256(self.embedder.name.encode()).hexdigest()[:8] if self.embedder else ""

    @property
    def is_paused(self) -> bool:
        """Whether entries get no vectors for now."""
        return self._clock() < max(self._queries_resume_ms, self._batches_resume_ms)

    def is_working(self) -> bool:
        return self.of_query("memory") is not None

    def of_query(self, text: str) -> Array | None:
        """A vector of length 1."""
        vectors, _ = self._embed([text]) if self._clock() >= self._queries_resume_ms else (None, False)
        return None if vectors is None else vectors[0]

    def of_documents(self, entries: Sequence[Document | None]) -> Array | None:
        """A row of int8 for each entry, of about `VECTOR_LENGTH`, and zeros for each None or failure."""
        numbered = enumerate(entries if self.embedder else ())
        present = {number: _text(entry) for number, entry in numbered if entry and not entry.is_heading}
        if not present or self.is_paused:
            return None
        vectors, failed = self._embed(list(present.values()))
        pause = self._batch_pause_ms if vectors is None else PAUSE_MS
        self._batches_resume_ms = self._clock() + pause if failed else 0
        self._batch_pause_ms = min(2 * pause, _LONGEST_PAUSE_MS) if vectors is None else PAUSE_MS
        if vectors is None:
            return None
        rows = np.zeros((len(entries), vectors.shape[1]), np.int8)
        rows[list(present)] = np.clip(np.rint(vectors * VECTOR_LENGTH), -127, 127)
        return rows

    def _embed(self, texts: Sequence[str]) -> tuple[Array | None, bool]:
        """Return the vectors, if any were made, and whether the embedder failed."""
        if self.embedder is None:
            return None, False
        vectors, failed = None, False
        try:
            vectors = self.embedder.embed([text[:MAX_EMBEDDED_CHARS] for text in texts])
        except Exception as error:  # each embedder's library has its own, and none may stop a search
            vectors, failed = error.vectors if isinstance(error, PartlyEmbedded) else None, True
            log_failure("embedding", error.__cause__ or error)
        self._troubles.set(Trouble.EmbeddingFailures, failed)
        if vectors is None:
            self._queries_resume_ms = self._clock() + PAUSE_MS
            return None, failed
        unit: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return unit.astype(np.float32), failed


def _text(entry: Document) -> str:
    text = "\n".join(filter(str.strip, (entry.description[: MAX_EMBEDDED_CHARS // 2], entry.contents or "")))
    return text or entry.name
