"""Wording an error so that a model can correct itself, or knows that it cannot."""

from collections.abc import Iterable

from memhold import errors

_NOT_BOUND = (
    "This connection is not bound to a {what}, and no argument can supply one. Tell the user that the MCP server's "
    "configuration needs the {header} header, or a token that is bound to a {what}."
)
_UNBOUND = {
    "memory_store": _NOT_BOUND.format(what="memory store", header="X-Memory-Store"),
    "scope": _NOT_BOUND.format(what="scope", header="X-Memory-Scope"),
}
_NOT_YOURS_TO_FIX = "No other arguments will help: tell the user."
_NEXT_STEPS: dict[tuple[type[errors.MemholdError], str | None], str] = {
    (
        errors.NotFound,
        "path",
    ): "Find the exact path with search_memory or list_memories, or create it with save_memory.",
    (errors.NotFound, None): _NOT_YOURS_TO_FIX,
    (errors.PermissionDenied, None): _NOT_YOURS_TO_FIX,
    (errors.AlreadyExists, "path"): "Read it with get_memory and change it with update_memory, or choose another path.",
    (errors.Aborted, "expected_version"): "Read it again with get_memory, and make the change to what it says now.",
    (errors.InvalidParameter, "str_replace.old_str"): (
        "Read the memory with get_memory, and copy old_str from it exactly, with enough text around it to be unique."
    ),
    (errors.InvalidParameter, "insert.insert_line"): "Leave it out to add the text at the end.",
}


def for_bad_arguments(error: errors.InvalidParameter, tool: str, arguments: Iterable[str]) -> str:
    message = f"arguments{error.message.removeprefix('body')}" if error.param == "body" else error.message
    return f"{error.error_code}: {message}. The arguments of {tool} are: {', '.join(arguments)}."


def for_failure(error: errors.MemholdError) -> str:
    if error.param in _UNBOUND:
        return f"{error.error_code}: {_UNBOUND[error.param]}"
    return f"{error.error_code}: {error.message}. {_NEXT_STEPS.get((type(error), error.param), '')}".strip()
