"""Reading an export file a line at a time, and checking it by the server's rules."""

import hashlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from typing import BinaryIO

from pydantic import ValidationError

from memhold.client.transfer.lines import FORMAT, FORMAT_VERSION, LINE_TYPES, End, Header, ItemLine
from memhold.client.transfer.problems import Problems
from memhold.conversations.normalising import imported_items
from memhold.errors import InvalidParameter
from memhold.transfer.models import ImportedBlockRecord, ImportedConversation, ImportedEntry, ImportedMessage
from memhold.wire.fields import Model
from memhold.wire.json_input import MAX_DEPTH, parse_object
from memhold.wire.validation import to_invalid_parameter

# Room for the largest item, even if a tool has written all its text as escapes.
MAX_LINE_BYTES = 20_000_000


def read_export(file: BinaryIO, problems: Problems, advance: Callable[[int], object]) -> Iterator[Model]:
    """Yield the sound lines, the header first, and add the others to `problems`. `advance` counts the bytes read."""
    structure, number = _Structure(), 0
    while data := file.readline(MAX_LINE_BYTES + 1):
        number += 1
        advance(len(data))
        if len(data) > MAX_LINE_BYTES:
            problems.add(f"line {number}: is longer than {MAX_LINE_BYTES:,} bytes")
            return
        if not data.removeprefix(BOM_UTF8).strip():
            continue
        try:
            line = _parse(data, is_first=structure.lines == 0)
        except ValueError as error:
            if structure.lines == 0:
                problems.add(f"line {number}: {error} (import takes a file of `memhold export`, or a folder of notes)")
                return
            if not data.endswith(b"\n"):
                problems.add(f"line {number}: {error}; the file ends inside this line, so it was cut short")
                return
            problems.add(f"line {number}: {error}")
            structure.pass_damaged()
            continue
        if fault := structure.fault(line):
            problems.add(f"line {number}: {fault}")
            if structure.ended_before:
                return
        else:
            yield line
    if structure.lines == 0:
        problems.add("the file is empty")
    elif not structure.ended and not structure.damaged_last:
        problems.add(f"line {number}: no `end` line follows, so the file was cut short")


def _parse(data: bytes, *, is_first: bool) -> Model:
    try:
        # An item lies one level higher in its line than in a request.
        fields = parse_object(data.rstrip(b"\r\n"), max_depth=MAX_DEPTH - 1)
        kind = fields.pop("type", None)
        if is_first and (kind != "header" or fields.get("format") != FORMAT):
            raise ValueError("is not the header of an export")
        if is_first and fields.get("version") != FORMAT_VERSION:
            raise ValueError(f"version must be {FORMAT_VERSION}: a later format version needs a later Memhold")
        if not isinstance(kind, str) or kind not in LINE_TYPES:
            raise ValueError(f"type must be one of {', '.join(LINE_TYPES)}")
        try:
            line = LINE_TYPES[kind].model_validate(fields)
        except ValidationError as error:
            raise to_invalid_parameter(error) from None
        if isinstance(line, ItemLine):
            imported_items([line.item])
    except InvalidParameter as error:
        raise ValueError(_about_a_line(error.message)) from None
    return line


def _about_a_line(message: str) -> str:
    """The server's messages speak of a request."""
    for old, new in (("body ", ""), ("items[0]", "item"), ("items ", "item ")):
        message = new + message.removeprefix(old) if message.startswith(old) else message
    return message.replace("line 1, ", "").replace("this request", "this type of line")


class _Structure:
    """The rules that hold between lines."""

    def __init__(self) -> None:
        self.lines = 0
        self.ended = False
        self.ended_before = False
        self.damaged_last = False
        self._owner: Model | None = None
        # After a damaged line, which may have been an owner, nothing is known of where items and messages belong.
        self._owner_known = True
        self._needs_message = False
        self._seen: set[bytes] = set()
        self._item_ids: set[str] = set()

    def pass_damaged(self) -> None:
        self.lines += 1
        self._owner_known, self._needs_message, self.damaged_last = False, False, True
        self._item_ids = set()

    def fault(self, line: Model) -> str | None:
        self.lines += 1
        self.ended_before, self.damaged_last = self.ended, False
        needed_message, self._needs_message = self._needs_message, isinstance(line, ImportedBlockRecord)
        if self.ended:
            return "follows the `end` line"
        if isinstance(line, ImportedMessage):
            misplaced = self._owner_known and not isinstance(self._owner, ImportedBlockRecord)
            return "is a message that does not follow its block_record" if misplaced else None
        if isinstance(line, ItemLine):
            fault = self._item_fault(line)
        else:
            self._owner, self._owner_known, self._item_ids = line, True, set()
            fault = self._owner_fault(line)
        return "follows a block_record that has no message" if needed_message else fault

    def _item_fault(self, line: ItemLine) -> str | None:
        owner = self._owner
        if self._owner_known and not (isinstance(owner, ImportedConversation) and owner.id == line.conversation_id):
            return "is an item that does not follow its conversation"
        if line.item["id"] in self._item_ids:
            return "repeats the id of an earlier item of its conversation"
        self._item_ids.add(line.item["id"])
        return None

    def _owner_fault(self, line: Model) -> str | None:
        match line:
            case Header() if self.lines > 1:
                return "is a second header"
            case End():
                self.ended = True
                if line.lines != self.lines:
                    return (
                        f"counts {line.lines} lines, and the file has {self.lines}: some were lost or added "
                        "(if that was on purpose, correct `lines`)"
                    )
            case ImportedEntry() if not line.delete_time and self._repeats("entry", line.scope, line.path):
                return "repeats the scope and path of an earlier entry"
            case ImportedConversation() if self._repeats("conversation", line.id):
                return "repeats the id of an earlier conversation"
            case ImportedBlockRecord() if self._repeats(
                "record", line.scope, line.workflow_id, line.conversation_id, line.block_id
            ):
                return "repeats an earlier block_record"
        return None

    def _repeats(self, *key: str) -> bool:
        # A digest, so that memory does not grow with the length of names.
        digest = hashlib.blake2b("\n".join(key).encode(), digest_size=12).digest()
        seen = digest in self._seen
        self._seen.add(digest)
        return seen
