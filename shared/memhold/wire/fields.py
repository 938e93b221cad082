"""The base models and field types that every feature's requests and replies are made of."""

import re
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Annotated, Any

from pydantic import AfterValidator, AwareDatetime, BaseModel, BeforeValidator, Field, model_validator
from pydantic_core import PydanticUseDefault

MAX_BODY_BYTES = 2_800_000
MAX_ID_BYTES = 256
MAX_DESCRIPTION_CHARACTERS = 2048
# A hundred years: past any real use, and far from the end of the calendar.
MAX_SECONDS = 100 * 366 * 86_400

CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:\d\d)")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_LAST_TIME = datetime(9999, 12, 31, 23, 59, 59, 999_999, tzinfo=UTC)


# Schemas are built on first use, so a Lambda's start pays only for the route that was called.
class Model(BaseModel, defer_build=True):
    """Ignores unknown fields."""

    def to_json(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self, exclude_none=True, by_alias=True)


class StrictModel(Model, extra="forbid"):
    """For requests in which a misspelt field could destroy or expose data."""

    @model_validator(mode="before")
    @classmethod
    def _few_unknown_fields(cls, body: Any) -> Any:
        """One is enough to refuse. pydantic would describe them all, which for a full body takes hundreds of MB."""
        enough = len(cls.model_fields) + 1
        return dict(islice(body.items(), enough)) if isinstance(body, dict) and len(body) > enough else body


class Empty(Model):
    pass


class NoFields(StrictModel):
    pass


def check_id(value: str) -> str:
    if not 0 < len(value.encode()) <= MAX_ID_BYTES or CONTROL_CHARACTER.search(value):
        raise ValueError(f"must be 1 to {MAX_ID_BYTES} bytes of UTF-8 without control characters")
    return value


def at_most_bytes(limit: int) -> AfterValidator:
    def check(value: str) -> str:
        if len(value.encode()) > limit:
            raise ValueError(f"must be at most {limit:,} bytes of UTF-8")
        return value

    return AfterValidator(check)


def fold_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _unset_is_default(value: Any) -> Any:
    # Clients send an option that was not set as null, or in a query with no value.
    if value is None or value == "":
        raise PydanticUseDefault
    return value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a whole number")
    return value


def _rfc_3339(value: Any) -> Any:
    # Left alone, pydantic takes a number, even in a string, for a Unix time.
    if not isinstance(value, datetime) and not (isinstance(value, str) and _RFC_3339.fullmatch(value)):
        raise ValueError("must be an RFC 3339 time with a zone, such as 2030-01-31T09:00:00Z")
    return value


def _in_calendar(value: datetime) -> datetime:
    if not _EPOCH <= value <= _LAST_TIME:
        raise ValueError("must lie between the years 1970 and 9999")
    return value


def to_ms(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND


def from_ms(ms: int) -> datetime:
    return _EPOCH + _MILLISECOND * ms


# A scope, a principal, or any other id of the caller's: literal, case-sensitive data.
Id = Annotated[str, AfterValidator(check_id)]
IdPrefix = Annotated[str, at_most_bytes(MAX_ID_BYTES)]
Description = Annotated[str, Field(max_length=MAX_DESCRIPTION_CHARACTERS)]
Count = Annotated[int, Field(ge=0), BeforeValidator(_not_boolean)]
# For an option whose default widens nothing. Not for an id, a filter or a precondition.
OrDefault = BeforeValidator(_unset_is_default)
PageSize = Annotated[Count | None, OrDefault]
Flag = Annotated[bool, OrDefault]
Positive = Annotated[int, Field(ge=1, lt=2**53), BeforeValidator(_not_boolean)]
Seconds = Annotated[int, Field(ge=1, le=MAX_SECONDS), BeforeValidator(_not_boolean)]
Days = Annotated[int, Field(ge=0, le=MAX_SECONDS // 86_400), BeforeValidator(_not_boolean)]
Time = Annotated[AwareDatetime, BeforeValidator(_rfc_3339), AfterValidator(_in_calendar)]
