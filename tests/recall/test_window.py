"""The live conversation's newest items, as `recall` returns them."""

import json

import pytest

from tests.recall.support import CONVERSATIONS, append, assistant, recall, start, user
from tests.support.api import ok


def call(name):
    return {"type": "function_call", "id": name, "call_id": f"c{name}", "name": "f", "arguments": "{}"}


def output(name):
    return {"type": "function_call_output", "id": f"{name}-out", "call_id": f"c{name}", "output": "x" * 60}


def thought(name):
    return {"type": "reasoning", "id": name, "summary": [], "encrypted_content": None}


STEPS = [
    [user("first") | {"id": "u1"}],
    [thought("r1"), assistant("Let me look") | {"id": "m1"}, call("a"), call("b"), output("a"), output("b")],
    [call("c"), output("c")],
    [thought("r2"), assistant("Done") | {"id": "m2"}],
    [user("second") | {"id": "u2"}],
    [assistant("Yes") | {"id": "m3"}],
]


def size(items):
    return len(json.dumps(items, separators=(",", ":")))


@pytest.mark.on_engines("sqlite", "ministack")
def test_window_is_the_most_whole_steps_that_fit(api):
    append(api, chat := start(api), *(item for step in STEPS for item in step))
    stored = ok(api.get(f"{CONVERSATIONS}/{chat}/items", order="asc"))["data"]
    allowed = [stored[sum(map(len, STEPS[:number])) :] for number in range(len(STEPS) + 1)]
    for tokens in range(1, size(stored) // 4 + 12, 11):
        window = recall(api, "", conversation_id=chat, history_tokens=tokens)["items"]
        assert window == next(items for items in allowed if size(items) <= 4 * tokens)
    assert window == stored


@pytest.mark.parametrize(
    ("left_alone", "kept"),
    [
        ([output("a")], []),
        ([call("a")], []),
        ([thought("r")], []),
        ([thought("r"), call("a")], []),
        ([thought("r"), call("a"), call("b"), output("b")], ["r", "b", "b-out"]),
    ],
)
def test_what_an_interrupted_run_left_alone_is_left_out(api, left_alone, kept):
    append(api, chat := start(api), user("one") | {"id": "u1"}, *left_alone, user("two") | {"id": "u2"}, call("z"))
    window = recall(api, "", conversation_id=chat, history_tokens=1000)["items"]
    assert [item["id"] for item in window] == ["u1", *kept, "u2", "z"]


def test_context_does_not_repeat_the_windows_words_from_another_conversation(api):
    _, chat = (start(api, "My locker code is 4417") for _ in range(2))
    assert recall(api, "locker", conversation_id=chat, history_tokens=1000)["context"] == ""


def test_context_holds_what_fell_out_of_the_window_and_nothing_in_it(api, rig):
    chat = start(api, "I once had tea in Darjeeling, long ago and far away")
    append(api, chat, *(user(f"tea {number}") for number in range(200)))
    for catch_up in (lambda: None, rig.drain):
        catch_up()
        reply = recall(api, "tea", conversation_id=chat, history_tokens=7000, max_tokens=500)
        in_window, in_context = {item["id"] for item in reply["items"]}, {each["item_id"] for each in reply["sources"]}
        assert 150 < len(in_window) < 200
        assert in_context
        assert not in_window & in_context
        assert "Darjeeling" in recall(api, "Darjeeling", conversation_id=chat, history_tokens=7000)["context"]
