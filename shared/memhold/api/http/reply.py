"""A reply as plain data, for calls that are too frequent or too large to build a model for each part."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec

from memhold.wire.fields import Model

M = TypeVar("M", bound=Model)


@dataclass(slots=True)
class Reply(Generic[M]):
    """The model describes it, for clients and the OpenAPI document. Stored JSON goes in unparsed, as `msgspec.Raw`."""

    value: Any

    def to_json(self) -> bytes:
        return msgspec.json.encode(self.value)
