"""The base of replies that hold a log's items."""

from typing import Self, cast

import msgspec

from memhold.fields import Model


class SplicedModel(Model):
    """The fields describe the reply, for clients and the OpenAPI document. The server makes it with `spliced`."""

    _json: bytes | None = None

    @classmethod
    def spliced(cls, value: object) -> Self:
        """Make a reply that can only be sent. Stored JSON, as `msgspec.Raw`, goes in without being parsed again."""
        reply = cast(Self, cls.model_construct())
        reply._json = msgspec.json.encode(value)
        return reply

    def to_json(self) -> bytes:
        return self._json or super().to_json()
