"""A sentence-embedding model on this machine's CPU, through ONNX Runtime."""

import os
import threading
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from memhold.search.arrays import Array
from memhold.settings import BadSettings

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS = "onnx/model_quantized.onnx"
_MAX_TOKENS = 256


class LocalEmbedder:
    """`model` is a Hugging Face name or a folder, of a mean-pooled model that takes text without a prefix."""

    unrelated = 0.2

    def __init__(self, model: str) -> None:
        if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
            raise BadSettings('the local embedder needs the extra "semantic": in a clone, pip install ".[semantic]"')
        self._model = model or DEFAULT_MODEL
        self.name = f"local:{self._model}"
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def embed(self, texts: Sequence[str]) -> Array:
        with self._loading:
            encode, session = self._loaded = self._loaded or self._load()
        names = [tensor.name for tensor in session.get_inputs()]
        vectors = []
        # One at a time: a quantised model scales by the whole batch, so a text's vector would depend on the others.
        for text in texts:
            ids = np.array([encode(text).ids], np.int64)
            tensors = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors.append(session.run(None, {name: tensors[name] for name in names})[0][0].mean(axis=0))
        return np.array(vectors)

    def _load(self) -> tuple[Any, Any]:
        # Both report to their makers unless told otherwise before they are imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(self._file("tokenizer.json")).compile()
        options = onnxruntime.SessionOptions()
        # Requests and the indexer bring their own threads.
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(self._file(_WEIGHTS), options, providers=["CPUExecutionProvider"])
        return partial(tokenizer.encode, padding=None, truncation=Truncation(_MAX_TOKENS)), session

    def _file(self, name: str) -> str:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if Path(self._model).is_dir():
            return str(Path(self._model, name))
        # The copy at hand first: stored vectors were made with it, whatever the hub holds by now.
        cached = try_to_load_from_cache(self._model, name)
        return cached if isinstance(cached, str) else str(hf_hub_download(self._model, name))
