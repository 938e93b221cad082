"""How an embedder hands over the vectors of a batch that it could not finish."""

from memhold.search.arrays import Array


class PartlyEmbedded(Exception):
    """Raised from the failure that stopped a batch. The texts that got no vector have a row of zeros."""

    def __init__(self, vectors: Array) -> None:
        self.vectors = vectors
