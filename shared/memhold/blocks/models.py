"""A message of block memory."""

from typing import Annotated, Literal

from pydantic import Field

from memhold.wire.fields import at_most_bytes

UNNAMED_BLOCK = "unknown"
MAX_CONTENT_BYTES = 256 * 1024

Role = Literal["user", "assistant", "system"]
Content = Annotated[str, Field(min_length=1), at_most_bytes(MAX_CONTENT_BYTES)]
