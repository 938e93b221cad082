"""Seeded text for every benchmark.

The words are the whole words of MiniLM's vocabulary, which lists them commonest first, drawn by Zipf's law. They are
real English, so stop words and stems behave as usual, and each is one token: made-up words would split into several,
and slow the peers' embedding.
"""

import json
import os
import random
import re
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import TypedDict

MODEL = "Xenova/all-MiniLM-L6-v2"
TEXT_BYTES = 300

_ENTRIES_PER_FOLDER = 25
# A topic drifts from text to text, so neighbours are alike, as in a dialogue. Search does more work on such scopes.
_TOPIC_WORDS, _TOPIC_SHARE = 8, 0.15
_COMMON_WORDS = 200
_QUESTION_WORDS = 7
_OPENINGS = ("What did", "When did", "Who said", "Where is", "Why was", "How does")


class Note(TypedDict):
    path: str
    contents: str


def model_file(name: str) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, name)
    return Path(cached if isinstance(cached, str) else hf_hub_download(MODEL, name))


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    numbers = json.loads(model_file("tokenizer.json").read_bytes())["model"]["vocab"]
    words = [word for word in sorted(numbers, key=numbers.get) if re.fullmatch("[a-z]{2,}", word)]
    return words, list(accumulate(1 / (rank + 2.7) for rank in range(len(words))))


class Prose:
    """No note's path, and no question, comes twice."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._words, self._weights = _vocabulary()
        self._topic = deque((self._topic_word() for _ in range(_TOPIC_WORDS)), _TOPIC_WORDS)
        self._notes = 0
        self._asked: set[str] = set()

    def text(self, size: int = TEXT_BYTES) -> str:
        self._topic.append(self._topic_word())
        drawn = self._random.choices(self._words, cum_weights=self._weights, k=size // 3 + 1)
        words = [self._random.choice(self._topic) if self._random.random() < _TOPIC_SHARE else word for word in drawn]
        return " ".join(words)[:size].rpartition(" ")[0].capitalize() + "."

    def note(self, size: int = TEXT_BYTES) -> Note:
        folder, number = divmod(self._notes, _ENTRIES_PER_FOLDER)
        self._notes += 1
        return {"path": f"/memories/day-{folder:04}/{number:02}.md", "contents": self.text(size)}

    def notes(self, count: int, size: int = TEXT_BYTES) -> list[Note]:
        return [self.note(size) for _ in range(count)]

    def question(self, notes: Sequence[Note]) -> str:
        """Ask about a stretch of one of the notes, so that common and rare words come as often as in the text."""
        while True:
            words = self._random.choice(notes)["contents"].rstrip(".").split()
            start = self._random.randrange(len(words) - _QUESTION_WORDS)
            stretch = " ".join(words[start : start + _QUESTION_WORDS])
            if stretch not in self._asked:
                self._asked.add(stretch)
                return f"{self._random.choice(_OPENINGS)} {stretch}?"

    def questions(self, notes: Sequence[Note], count: int) -> list[str]:
        return [self.question(notes) for _ in range(count)]

    def _topic_word(self) -> str:
        weight = self._random.uniform(self._weights[_COMMON_WORDS], self._weights[-1])
        return self._words[bisect_left(self._weights, weight)]
