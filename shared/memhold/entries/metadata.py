"""The rules for an entry's metadata."""

import math
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from pydantic_core import to_json

MAX_KEYS, MAX_BYTES = 32, 4096


def _check(metadata: Any) -> Any:
    if not isinstance(metadata, dict) or len(metadata) > MAX_KEYS or "" in metadata:
        raise ValueError(f"must be an object of at most {MAX_KEYS} keys, none of them empty")
    if not all(map(_is_value, metadata.values())):
        raise ValueError("must hold only strings, booleans, lists of strings, and numbers that fit 64 bits")
    if len(to_json(metadata)) > MAX_BYTES:
        raise ValueError(f"must be at most {MAX_BYTES:,} bytes as JSON")
    return metadata


def _is_value(value: object) -> bool:
    match value:
        case list():
            return all(isinstance(member, str) for member in value)
        case int():
            return -(2**63) <= value < 2**63
        case float():
            return math.isfinite(value)
    return isinstance(value, str)


EntryMetadata = Annotated[dict[str, Any], Field(examples=[{"tags": ["billing"]}]), BeforeValidator(_check)]
