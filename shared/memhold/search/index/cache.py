"""Keeps what was used most recently, up to a number of bytes."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

_ITEM_OVERHEAD = 1000


class Cache:
    def __init__(self, limit_bytes: int) -> None:
        self._limit = limit_bytes
        self._size = 0
        self._items: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._items:
                return None
            self._items.move_to_end(key)
            return self._items[key][0]

    def put(self, key: Hashable, value: Any) -> None:
        """The value states its size as `nbytes`."""
        size = value.nbytes + _ITEM_OVERHEAD
        with self._lock:
            self._remove(key)
            self._items[key] = value, size
            self._size += size
            while self._size > self._limit and len(self._items) > 1:
                self._remove(next(iter(self._items)))

    def discard(self, key: Hashable) -> None:
        with self._lock:
            self._remove(key)

    def _remove(self, key: Hashable) -> None:
        self._size -= self._items.pop(key, (None, 0))[1]
