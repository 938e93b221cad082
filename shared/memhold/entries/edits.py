"""The three ways to edit an entry's contents."""

from typing import Annotated

from pydantic import Field

from memhold.errors import InvalidParameter
from memhold.wire.fields import Count, StrictModel, at_most_bytes

MAX_CONTENTS_BYTES = 256 * 1024

Contents = Annotated[str, at_most_bytes(MAX_CONTENTS_BYTES)]


class ReplaceAll(StrictModel):
    contents: Contents

    def apply(self, contents: str) -> str:
        return self.contents


class StrReplace(StrictModel):
    old_str: Annotated[str, Field(min_length=1), at_most_bytes(MAX_CONTENTS_BYTES)]
    new_str: Contents

    def apply(self, contents: str) -> str:
        if (matches := contents.count(self.old_str)) != 1:
            found = "0 times" if matches == 0 else f"several times ({matches})"
            raise InvalidParameter(
                "str_replace.old_str", f"must occur exactly once in the contents, but occurs {found}"
            )
        return _within_limit(contents.replace(self.old_str, self.new_str), "str_replace.new_str")


class Insert(StrictModel):
    insert_line: Count | None = Field(None, description="The line to insert after: 0 is the top, and none the end.")
    insert_text: Contents

    def apply(self, contents: str) -> str:
        at = len(contents) if self.insert_line is None else _end_of_line(contents, self.insert_line)
        if not self.insert_text:
            return contents
        return _within_limit(
            _join_lines(_join_lines(contents[:at], self.insert_text), contents[at:]), "insert.insert_text"
        )


def _end_of_line(contents: str, line: int) -> int:
    # Not `splitlines`, which also ends a line at \r, a form feed and more.
    lines = contents.removesuffix("\n").split("\n") if contents else []
    if line > len(lines):
        # Without the count, which a caller who cannot read should not learn.
        raise InvalidParameter("insert.insert_line", "must be from 0 to the number of lines in the contents")
    return sum(len(text) + 1 for text in lines[:line])


def _join_lines(first: str, second: str) -> str:
    return f"{first}\n{second}" if first and second and not first.endswith("\n") else first + second


def _within_limit(contents: str, field: str) -> str:
    if len(contents.encode()) > MAX_CONTENTS_BYTES:
        raise InvalidParameter(field, f"would take the contents past {MAX_CONTENTS_BYTES:,} bytes of UTF-8")
    return contents
