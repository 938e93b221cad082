"""The filter language: a JSON object becomes a tree of tests on a text's fields."""

import operator
from collections.abc import Callable, Iterator, Mapping
from functools import partial, reduce
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from memhold.errors import InvalidParameter
from memhold.wire.fields import Time, to_ms
from memhold.wire.json_input import parse_object

EVENT_TIME, ROLE, METADATA = "event_time", "role", "metadata."
COMPARISONS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
MAX_PARTS, MAX_LISTED = 100, 1000

_OPERATORS = "$eq, $ne, $gt, $gte, $lt, $lte, $in, $exists and $not"


class Test(NamedTuple):
    field: str
    # `$in`, `$exists`, or one of `COMPARISONS`.
    operator: str
    # Each value comes with its type, since values of different types never compare. A time is in milliseconds.
    operands: frozenset[tuple[type, Any]] = frozenset()

    def passes(self, fields: Mapping[str, Any]) -> bool:
        if self.field not in fields or self.operator == "$exists":
            return self.field in fields
        value = fields[self.field]
        values = map(_typed, value if isinstance(value, list) else [value])
        if self.operator == "$in":
            return not self.operands.isdisjoint(values)
        [(kind, operand)] = self.operands
        return any(its_kind is kind and COMPARISONS[self.operator](each, operand) for its_kind, each in values)


class Group(NamedTuple):
    # `$and`, `$or`, or `$not`, which has one part.
    operator: str
    parts: tuple["Test | Group", ...]


Filter = Test | Group


def evaluate(tree: Filter, run: Callable[[Test], Any]) -> Any:
    """`run` returns a bool for one text, or an array of them for many."""
    if isinstance(tree, Test):
        return run(tree)
    results = (evaluate(part, run) for part in tree.parts)
    if tree.operator == "$not":
        return next(results) ^ True
    return reduce(operator.or_, results, False) if tree.operator == "$or" else reduce(operator.and_, results, True)


def holds(tree: Filter | None, fields: Mapping[str, Any]) -> bool:
    return tree is None or bool(evaluate(tree, lambda test: test.passes(fields)))


def parse_filter(given: Mapping[str, Any] | None) -> Filter | None:
    return _parse(given) if given else None


def parts_of(tree: Filter) -> Iterator[Filter]:
    yield tree
    for part in tree.parts if isinstance(tree, Group) else ():
        yield from parts_of(part)


def _parse(given: Any, field: str | None = None) -> Filter:
    """With `field`, `given` holds that field's operators."""
    if not isinstance(given, Mapping) or len(given) > MAX_PARTS:
        raise ValueError(f"must hold objects of at most {MAX_PARTS} keys under $and, $or and $not")
    parts = [_parse_operator(field, *pair) if field else _parse_key(*pair) for pair in given.items()]
    return parts[0] if len(parts) == 1 else Group("$and", tuple(parts))


def _parse_key(key: str, value: Any) -> Filter:
    if key == "$not":
        return Group(key, (_parse(value),))
    if key in ("$and", "$or"):
        if not isinstance(value, list) or not 0 < len(value) <= MAX_PARTS:
            raise ValueError(f"must give $and and $or a list of 1 to {MAX_PARTS} objects")
        return Group(key, tuple(map(_parse, value)))
    if key not in (EVENT_TIME, ROLE) and not (key.startswith(METADATA) and key != METADATA):
        raise ValueError("must name only metadata.KEY, event_time, role, $and, $or and $not")
    return _parse(value if value and isinstance(value, Mapping) else {"$eq": value}, key)


def _parse_operator(field: str, name: str, value: Any) -> Filter:
    if name in ("$ne", "$not"):
        return Group("$not", (_parse_key(field, {"$eq": value} if name == "$ne" else value),))
    if name == "$exists":
        if not isinstance(value, bool):
            raise ValueError("must give $exists true or false")
        return Test(field, name) if value else Group("$not", (Test(field, name),))
    if name not in ("$eq", "$in", *COMPARISONS):
        raise ValueError(f"must use only the operators {_OPERATORS}")
    values = value if name == "$in" else [value]
    if not isinstance(values, list) or len(values) > MAX_LISTED:
        raise ValueError(f"must give $in a list of at most {MAX_LISTED:,} values")
    return Test(field, "$in" if name == "$eq" else name, frozenset(_operand(field, each) for each in values))


def _operand(field: str, value: Any) -> tuple[type, Any]:
    if field == EVENT_TIME:
        try:
            return _typed(to_ms(_TIME.validate_python(value)))
        except ValidationError:
            raise ValueError("must compare event_time with an RFC 3339 time, such as 2030-01-31T09:00:00Z") from None
    if not isinstance(value, str | int | float):
        raise ValueError("must compare with a string, a number or a boolean: $in takes a list, and $exists a boolean")
    return _typed(value)


def _typed(value: Any) -> tuple[type, Any]:
    return float if type(value) is int else type(value), value


def _from_text(given: Any) -> Any:
    try:
        return parse_object(given.encode()) if isinstance(given, str) else given
    except InvalidParameter:
        raise ValueError("must be a JSON object") from None


def _checked(has_role: bool, given: dict[str, Any]) -> dict[str, Any]:
    parts = list(parts_of(_parse(given)))
    if len(parts) > 2 * MAX_PARTS:
        raise ValueError(f"must have at most {2 * MAX_PARTS} tests and groups")
    if not has_role and any(isinstance(part, Test) and part.field == ROLE for part in parts):
        raise ValueError("must not name role, which only messages have")
    return given


_TIME: TypeAdapter[Any] = TypeAdapter(Time, config={"defer_build": True})
_Object = Annotated[dict[str, Any], Field(examples=[{"metadata.source": "chat"}]), BeforeValidator(_from_text)]
EntryFilter = Annotated[_Object, AfterValidator(partial(_checked, False))]
MessageFilter = Annotated[_Object, AfterValidator(partial(_checked, True))]
