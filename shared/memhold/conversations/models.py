"""The rules for a conversation's ids and metadata."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

# What the id of a conversation or an item can be.
OBJECT_ID = re.compile(r"[A-Za-z0-9_-]{1,256}")

_MAX_KEYS, _MAX_KEY_CHARACTERS, _MAX_VALUE_CHARACTERS = 16, 64, 512


def _count_keys(metadata: Any) -> Any:
    # Before the values are checked, or each bad one of a huge object would get an error of its own.
    if isinstance(metadata, dict) and len(metadata) > _MAX_KEYS:
        raise ValueError(f"must have at most {_MAX_KEYS} keys")
    return metadata


def _check_metadata(metadata: dict[str, str]) -> dict[str, str]:
    if any(len(key) > _MAX_KEY_CHARACTERS for key in metadata):
        raise ValueError(f"must have keys of at most {_MAX_KEY_CHARACTERS} characters")
    if any(len(value) > _MAX_VALUE_CHARACTERS for value in metadata.values()):
        raise ValueError(f"must have values of at most {_MAX_VALUE_CHARACTERS} characters")
    return metadata


Metadata = Annotated[dict[str, str], BeforeValidator(_count_keys), AfterValidator(_check_metadata)]
