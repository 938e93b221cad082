"""The order of entries in the index: by path, with numbers by value, so that turn_9 comes just before turn_10."""

import re

# A path holds no control character, so one can go before each number to give its length.
_LENGTHS = [chr(code) for code in range(1, 9)]
_NO_LENGTHS = dict.fromkeys(map(ord, _LENGTHS))
_NUMBER = re.compile("[0-9]+")


def order_key(path: str) -> str:
    return _NUMBER.sub(lambda number: _LENGTHS[min(len(number[0]), len(_LENGTHS)) - 1] + number[0], path)


def path_of(key: str) -> str:
    return key.translate(_NO_LENGTHS)


def key_prefixes(path_prefix: str) -> list[str]:
    """The keys of the paths under a prefix start with one of these. Its last number may go on to any length."""
    start = path_prefix.rstrip("0123456789")
    digits = path_prefix[len(start) :]
    return [order_key(start) + length + digits for length in _LENGTHS] if digits else [order_key(start)]
