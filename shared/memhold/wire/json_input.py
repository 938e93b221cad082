"""Reading JSON from outside, so that whatever is accepted can be stored and written back."""

import json
import math
import re
from typing import Any

from memhold.errors import InvalidParameter
from memhold.wire.validation import field_name

MAX_DEPTH = 64

_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse_object(data: bytes, *, max_depth: int = MAX_DEPTH) -> dict[str, Any]:
    try:
        value = _DECODER.decode(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InvalidParameter("body", "must be UTF-8") from None
    except json.JSONDecodeError as error:
        raise InvalidParameter("body", f"must be valid JSON: see line {error.lineno}, column {error.colno}") from None
    except ValueError:
        raise InvalidParameter("body", "must hold only finite numbers of a usual size") from None
    except RecursionError:
        raise _too_deep(()) from None
    if not isinstance(value, dict):
        raise InvalidParameter("body", "must be a JSON object")
    # Most bodies can be seen to have neither fault without a walk.
    if data.count(b"{") + data.count(b"[") > max_depth or _ESCAPED_SURROGATE.search(data):
        _check(value, (), max_depth)
    return value


def _check(container: dict[str, Any] | list[Any], location: tuple[str | int, ...], max_depth: int) -> None:
    if len(location) >= max_depth:
        raise _too_deep(location[:1])
    for key, value in container.items() if isinstance(container, dict) else enumerate(container):
        if (isinstance(key, str) and _SURROGATE.search(key)) or (isinstance(value, str) and _SURROGATE.search(value)):
            raise InvalidParameter(field_name((*location, key)), "must be valid Unicode, without a lone surrogate")
        if isinstance(value, dict | list):
            _check(value, (*location, key), max_depth)


def _too_deep(location: tuple[str | int, ...]) -> InvalidParameter:
    return InvalidParameter(field_name(location), f"must nest at most {MAX_DEPTH} deep")


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)
