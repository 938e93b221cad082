"""Turning pydantic's complaints into errors that name the field and the rule, and never the caller's text."""

import re
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from memhold.errors import InvalidParameter

T = TypeVar("T")

# A key is the caller's text too. One word is safe to repeat, unless it is among those that databricks-sdk retries on.
_PLAIN_KEY = re.compile(r"(?!.*Exception)[A-Za-z0-9_-]{1,64}")
_RULES = {
    "missing": "is required",
    "extra_forbidden": "is not a known field of this request",
    "model_type": "must be an object",
    "dict_type": "must be an object",
    "union_tag_invalid": "is not of a known kind",
}
_SUBJECT = re.compile(r"^\w+ should ")


def validate(adapter: TypeAdapter[T], value: Any, name: str | None = None) -> T:
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        raise to_invalid_parameter(error, name) from None


def to_invalid_parameter(error: ValidationError, name: str | None = None) -> InvalidParameter:
    problems = error.errors(include_url=False, include_input=False, include_context=False)
    # A misspelt field also makes the right one missing, and the misspelling is the cause.
    problem = next((problem for problem in problems if problem["type"] == "extra_forbidden"), problems[0])
    rule = _RULES.get(problem["type"]) or _SUBJECT.sub("must ", problem["msg"].removeprefix("Value error, "))
    return InvalidParameter(field_name((name, *problem["loc"]) if name else problem["loc"]), rule)


def field_name(location: tuple[str | int, ...]) -> str:
    """Return a place in a body as `entries[2].path`."""
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{step}" if _PLAIN_KEY.fullmatch(step) else ".<key>"
        for step in location
    )
    return "".join(steps).removeprefix(".") or "body"
