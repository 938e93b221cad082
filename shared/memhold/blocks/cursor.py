"""Where a page of records ends, as a page token holds it."""

import re
from typing import NamedTuple

from memhold.blocks.finding import Filter
from memhold.blocks.keys import SEPARATOR, RecordId
from memhold.wire.fields import check_id
from memhold.wire.paging import PageTokens

_NUMBER = "([0-9]{1,12})"
_CURSOR = re.compile(SEPARATOR.join(["(.+?)", "(.+?)(?:", "([A-Za-z0-9_-]+)", _NUMBER, f"{_NUMBER})?"]))


class Rest(NamedTuple):
    """What is left of a history that did not fit its page."""

    log_id: str
    start: int
    # As the first page saw it, so that the messages added since do not move the window of `lastMessages`.
    length: int


class Cursor(NamedTuple):
    last: RecordId
    rest: Rest | None = None


def write_token(tokens: PageTokens, cursor: Cursor) -> str:
    return tokens.token(SEPARATOR.join([cursor.last.conversation, cursor.last.block, *map(str, cursor.rest or ())]))


def read_token(tokens: PageTokens, token: str | None, wanted: Filter) -> Cursor | None:
    text = tokens.cursor(token)
    if text is None:
        return None
    if (parts := _CURSOR.fullmatch(text)) is None:
        raise tokens.refusal()
    conversation, block, log_id, start, length = parts.groups()
    try:
        last = RecordId(wanted.workflow, check_id(conversation), check_id(block))
    except ValueError:
        raise tokens.refusal() from None
    if wanted.conversation not in (None, conversation) or wanted.block not in (None, block):
        raise tokens.refusal()
    return Cursor(last, Rest(log_id, int(start), int(length)) if log_id else None)
