"""Runs in the peers' environment, and times one library in its own process.

    python -m benchmarks.peers.host mem0|langgraph FOLDER TOKENIZER WEIGHTS

Each line of input is `[operation, inputs, threads]`, and each line of output the calls' times in milliseconds.
"""

import json
import sqlite3
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from tokenizers import Tokenizer, Truncation

from benchmarks.corpus import Note
from benchmarks.timing import each_timed

_DIMENSIONS = 384
_TOP_K = 10
_USER = "ann"


class MiniLM:
    """Quantised weights, and no padding."""

    def __init__(self, tokenizer: str, weights: str) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self._weights = weights
        self._threads: int | None = None

    def use_threads(self, count: int) -> None:
        """0 leaves the choice to ONNX Runtime, which takes every core."""
        if count != self._threads:
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = self._threads = count
            self._session = onnxruntime.InferenceSession(self._weights, options, providers=["CPUExecutionProvider"])

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=Truncation(256)).ids], np.int64)
        tensors = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, tensors)[0][0].mean(axis=0)
        unit: list[float] = (vector / np.linalg.norm(vector)).tolist()
        return unit

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        return [self.embed(text) for text in texts]


class Mem0:
    def __init__(self, folder: Path, model: MiniLM) -> None:
        from mem0 import Memory  # type: ignore[import-not-found]

        # Its constructor makes two OpenAI clients, which are dropped unused: `infer=False` needs no language model.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        qdrant = {"path": str(folder / "qdrant"), "embedding_model_dims": _DIMENSIONS}
        self._memory = Memory.from_config(
            {
                "llm": unused,
                "embedder": unused,
                "vector_store": {"provider": "qdrant", "config": qdrant},
                "history_db_path": str(folder / "history.db"),
            }
        )
        self._memory.embedding_model, self._memory.llm = model, None

    def create(self, note: Note) -> None:
        self._memory.add(note["contents"], user_id=_USER, infer=False)

    def search(self, query: str) -> None:
        assert self._memory.search(query, filters={"user_id": _USER}, top_k=_TOP_K)["results"]


class LangGraph:
    def __init__(self, folder: Path, model: MiniLM) -> None:
        from langgraph.store.sqlite import SqliteStore  # type: ignore[import-not-found]

        # As `SqliteStore.from_conn_string` opens it.
        database = sqlite3.connect(folder / "store.db", check_same_thread=False, isolation_level=None)
        self._store = SqliteStore(database, index={"dims": _DIMENSIONS, "embed": model, "fields": ["text"]})
        self._store.setup()

    def create(self, note: Note) -> None:
        self._store.put(("memories", _USER), note["path"], {"text": note["contents"]})

    def search(self, query: str) -> None:
        assert self._store.search(("memories", _USER), query=query, limit=_TOP_K)[0].score is not None


def main(name: str, folder: str, tokenizer: str, weights: str) -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    model = MiniLM(tokenizer, weights)
    library: Any = {"mem0": Mem0, "langgraph": LangGraph}[name](Path(folder), model)
    for line in sys.stdin:
        operation, inputs, threads = json.loads(line)
        model.use_threads(threads)
        print(json.dumps(each_timed(getattr(library, operation), inputs)), file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
