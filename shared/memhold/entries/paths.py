"""What a path may be."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, Field

from memhold.wire.fields import CONTROL_CHARACTER

ROOT = "/memories/"
MAX_PATH_BYTES = 1024
# Composing joins at most a few characters into one, so nothing longer can fit. It bounds the work of normalising.
_MAX_RAW_CHARACTERS = 4 * MAX_PATH_BYTES


def normalise(text: str) -> str:
    if len(text) > _MAX_RAW_CHARACTERS or len((text := unicodedata.normalize("NFC", text)).encode()) > MAX_PATH_BYTES:
        raise ValueError(f"must be at most {MAX_PATH_BYTES:,} bytes of UTF-8")
    return text


def check_path(path: str) -> str:
    path = normalise(path)
    if not path.startswith(ROOT):
        raise ValueError(f"must start with {ROOT}")
    if CONTROL_CHARACTER.search(path):
        raise ValueError("must hold no control characters")
    if any(segment in ("", ".", "..") for segment in path[len(ROOT) :].split("/")):
        raise ValueError("must name a file: no empty, '.' or '..' segment, and no trailing slash")
    return path


Path = Annotated[str, AfterValidator(check_path), Field(examples=["/memories/preferences.md"])]
PathPrefix = Annotated[str, AfterValidator(normalise)]
