"""Amazon Titan Text Embeddings V2, through Bedrock.

https://docs.aws.amazon.com/bedrock/latest/userguide/model-parameters-titan-embed-text.html
"""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import boto3
import numpy as np
from botocore.config import Config

from memhold.deadlines import Deadline, time_left
from memhold.search.arrays import Array
from memhold.search.embedding.partial import PartlyEmbedded

DEFAULT_MODEL = "amazon.titan-embed-text-v2:0"
# Titan offers 256, 512 and 1,024. A search reads every vector of its scope, one byte a dimension.
DIMENSIONS = 512
_PARALLEL_CALLS = 8
# Two attempts, and the pause between them. None is begun that could outlast the request.
_LONGEST_CALL_SECONDS = 9


class BedrockEmbedder:
    unrelated = 0.12

    def __init__(self, model: str) -> None:
        self._model = model or DEFAULT_MODEL
        self.name = f"bedrock:{self._model}:{DIMENSIONS}"
        # Brief, since a search waits for this before it goes on with keywords alone.
        config = Config(connect_timeout=1, read_timeout=3, retries={"mode": "standard", "total_max_attempts": 2})
        self._client = boto3.Session().client("bedrock-runtime", config=config)
        self._pool = ThreadPoolExecutor(_PARALLEL_CALLS)

    def embed(self, texts: Sequence[str]) -> Array:
        vectors = np.zeros((len(texts), DIMENSIONS))
        failures: list[Exception] = []
        deadline = Deadline(time_left() - _LONGEST_CALL_SECONDS)

        def fill(number: int) -> None:
            # Once one call is throttled, more calls would only prolong it.
            if not failures:
                try:
                    deadline.check()
                    vectors[number] = self._invoke(texts[number])
                except Exception as error:
                    failures.append(error)

        # Titan takes one text a call. A query does not queue behind the indexer's batch.
        list((self._pool.map if len(texts) > 1 else map)(fill, range(len(texts))))
        if failures and vectors.any():
            raise PartlyEmbedded(vectors) from failures[0]
        if failures:
            raise failures[0]
        return vectors

    def _invoke(self, text: str) -> list[float]:
        reply = self._client.invoke_model(
            modelId=self._model,
            contentType="application/json",
            accept="application/json",
            body=json.dumps({"inputText": text, "dimensions": DIMENSIONS, "normalize": True}),
        )
        vector: list[float] = json.load(reply["body"])["embedding"]
        return vector
