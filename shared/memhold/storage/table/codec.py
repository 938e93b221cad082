"""A row's value: one byte of format version, then MessagePack."""

from functools import cache
from typing import Any, TypeVar

import msgspec

from memhold.logs import PlainError

FORMAT_VERSION = 1
_HEADER = bytes([FORMAT_VERSION])

T = TypeVar("T")


class UnknownFormat(PlainError):
    """A later release wrote this row."""


def encode(value: object) -> bytes:
    return _HEADER + msgspec.msgpack.encode(value)


def decode(data: bytes, kind: type[T]) -> T:
    if data[0] != FORMAT_VERSION:
        raise UnknownFormat(f"a row has format {data[0]}, and this release reads format {FORMAT_VERSION}")
    value: T = _decoder(kind).decode(memoryview(data)[1:])  # type: ignore[arg-type]
    return value


@cache
def _decoder(kind: type) -> "msgspec.msgpack.Decoder[Any]":
    return msgspec.msgpack.Decoder(kind)
