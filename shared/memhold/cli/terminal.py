"""Keeping stored text from acting on a terminal."""

import re

# Control characters, and the marks that reorder or break a line.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def one_line(text: str) -> str:
    """Spell out every character that a terminal would obey."""
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def many_lines(text: str) -> str:
    """The same, but line ends and tabs stay."""
    lines = text.replace("\r\n", "\n").split("\n")
    return "\n".join("\t".join(map(one_line, line.split("\t"))) for line in lines)
