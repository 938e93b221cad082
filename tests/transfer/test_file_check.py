"""A file is checked whole, and its faults are named by line."""

import io
import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memhold.client.transfer.importing import check_file, send_file
from memhold.client.transfer.problems import TransferError
from memhold.client.transfer.reading import MAX_LINE_BYTES
from memhold.client.transfer.sending import Sender
from tests.support.api import STORE, STORE_NAME
from tests.support.clients import client_on
from tests.transfer.support import conversation_lines, data_of, entry_line, file_of, ignore, record_lines

CHAT, FIRST, SECOND = conversation_lines("conv_1", "a", "b")
RECORD, MESSAGE = record_lines("hello")
# The header is line 1, so these are lines 2 to 7.
LINES = [entry_line("é", "secret\n"), CHAT, FIRST, SECOND, RECORD, MESSAGE]
SOUND = file_of(*LINES)

fuzzing = settings(
    max_examples=5000 if os.environ.get("MEMHOLD_LONG_TESTS") else 150,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def problems(data):
    with pytest.raises(TransferError) as raised:
        check_file(io.BytesIO(data), ignore)
    assert "secret" not in str(raised.value)
    return list(raised.value.lines)


def with_line(number, replacement):
    lines = SOUND.split(b"\n")
    lines[number - 1] = replacement if isinstance(replacement, bytes) else json.dumps(replacement).encode()
    return b"\n".join(lines)


@pytest.mark.parametrize(
    ("number", "replacement", "problem"),
    [
        (1, entry_line("a"), "is not the header"),
        (1, {"type": "header", "format": "memhold-export", "version": 2}, "needs a later Memhold"),
        (2, b'{"type": "entry", "contents": "secret', "must be valid JSON: see column 31"),
        (2, b'{"type": "entry", "contents": "secret \xe9"}', "must be UTF-8"),
        (2, b"[" * 100_000, "must nest at most"),
        (2, b'"secret"', "must be a JSON object"),
        (2, {"type": "secret"}, "type must be one of"),
        (2, entry_line("../secret"), "path must name a file"),
        (2, entry_line("a", "secret" * 50_000), "contents must be at most 262,144 bytes"),
        (2, entry_line("a", "secret\ud800"), "contents must be valid Unicode"),
        (2, entry_line("a", scope=""), "scope must be 1 to 256 bytes"),
        (2, entry_line("a", update_time="2025-01-01"), "update_time must be an RFC 3339 time"),
        (2, entry_line("a", update_time="8999-12-31T23:59:59-01:00"), "update_time must lie before the year 9000"),
        (2, entry_line("a", expires="2030-01-01T00:00:00Z"), "expires is not a known field of this type of line"),
        (2, MESSAGE, "does not follow its block_record"),
        (3, CHAT | {"metadata": {"key": "secret" * 100}}, "metadata must have values of at most 512"),
        (3, CHAT | {"id": "a/b"}, "id must match"),
        (4, FIRST | {"item": {"id": "a", "role": "secret", "content": ""}}, "item.role must be one of"),
        (4, FIRST | {"item": {"role": "user", "content": "secret"}}, "item.id is required"),
        (4, FIRST | {"conversation_id": "conv_2"}, "does not follow its conversation"),
        (5, FIRST, "repeats the id of an earlier item"),
        (5, CHAT, "repeats the id of an earlier conversation"),
        (5, entry_line("e\u0301"), "repeats the scope and path of an earlier entry"),
        (7, MESSAGE | {"content": ""}, "content must have at least 1 character"),
        (7, entry_line("b"), "follows a block_record that has no message"),
        (8, {"type": "end", "lines": 9}, "counts 9 lines, and the file has 8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_line_is_the_one_problem_named(number, replacement, problem):
    (found,) = problems(with_line(number, replacement))
    assert found.startswith(f"line {number}: ")
    assert problem in found


def test_a_file_that_is_cut_anywhere_is_refused():
    assert problems(b"") == ["the file is empty"]
    for length in range(1, len(SOUND) - 1):
        (found,) = problems(SOUND[:length])
        assert "cut short" in found or found.startswith("line 1: ")


def test_a_lost_line_and_two_files_joined_are_noticed():
    assert "some were lost or added" in problems(with_line(4, b""))[0]
    assert problems(SOUND + SOUND) == ["line 9: follows the `end` line"]


def test_several_problems_are_named_at_once_but_not_without_end():
    found = problems(file_of(*[{"type": "entry"}] * 500))
    assert (found[0], found[19]) == ("line 2: path is required", "line 21: path is required")
    assert len(found) == 21


def test_a_line_past_the_limit_is_refused_without_reading_it_all():
    file = io.BytesIO(with_line(2, b"x" * 2 * MAX_LINE_BYTES))
    with pytest.raises(TransferError, match="line 2: is longer than"):
        check_file(file, ignore)
    assert file.tell() < MAX_LINE_BYTES + 1000


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf\n" + data.replace(b"\n", b"\n \n"),
        lambda data: data.rstrip(),
        lambda data: b"\n".join(json.dumps(json.loads(line), sort_keys=True).encode() for line in data.splitlines()),
    ],
    ids=["windows", "blank lines", "no last line end", "sorted keys"],
)
def test_a_file_that_a_tool_saved_again_holds_the_same(target, resave):
    target.load(SOUND)
    assert all(counts.keys() == {"unchanged"} for counts in target.load(resave(SOUND)).counts.values())


def test_a_file_that_changes_after_its_check_deletes_no_item(target):
    target.load(SOUND)
    header, sender = (
        check_file(io.BytesIO(SOUND), ignore),
        Sender(client_on(target.api), STORE_NAME, print, overwrite=False),
    )
    with pytest.raises(TransferError, match="changed while it was being imported"):
        send_file(sender, io.BytesIO(b"\n".join(SOUND.split(b"\n")[:4])), header, ignore)
    assert target.item_ids("conv_1") == ["a", "b"]


def refused_or_imported(target, data):
    """What passes the check is accepted by the server, and what that then holds passes the check again."""
    try:
        check_file(io.BytesIO(data), ignore)
    except TransferError as error:
        assert error.lines[0].startswith(("line ", "the file is empty"))
        return
    assert target.load(data).told == []
    export = target.export()
    target.load(export, overwrite=True)
    assert data_of(target.export()) == data_of(export)
    target.api.delete(STORE)


@fuzzing
@given(
    st.lists(st.tuples(st.integers(0, len(SOUND)), st.integers(0, 3), st.binary(max_size=3)), min_size=1, max_size=2)
)
def test_fuzzed_bytes(target, splices):
    data = SOUND
    for start, length, inserted in splices:
        data = data[:start] + inserted + data[start + length :]
    refused_or_imported(target, data)


TEXTS = st.text(st.characters(exclude_categories=()), max_size=8) | st.sampled_from(
    ["", "x" * 256, "__fake_id__", "message", "1970-01-01T00:00:00Z", "8999-12-31T23:59:59.9999-23:59", "/memories/x"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=4,
)


@fuzzing
@given(st.data())
def test_fuzzed_fields(target, data):
    lines = [json.loads(line) for line in SOUND.splitlines()]
    objects = [*lines, *(value for line in lines for value in line.values() if isinstance(value, dict))]
    victim = data.draw(st.sampled_from(objects))
    optional = ["version", "description", "expire_time", "update_time", "external_id", "block_name", "history_days"]
    victim[data.draw(st.sampled_from([*victim, *victim, *optional]))] = data.draw(TEXTS | VALUES)
    refused_or_imported(target, "".join(json.dumps(line) + "\n" for line in lines).encode())
