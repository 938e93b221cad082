"""Export, import and export again gives the same data."""

import base64
import random

import pytest

from memhold.client import ReplyLost
from memhold.client.transfer.exporting import export_store
from memhold.wire.fields import MAX_BODY_BYTES
from tests.support.api import ENTRIES, STORE, STORE_NAME, ok
from tests.support.clients import Network, client_on, lose_reply
from tests.support.seeding import seed
from tests.transfer.support import BLOCKS, CONVERSATIONS, conversation_lines, data_of, file_of, record_lines

AWKWARD = 'a\r\nb\x00\x0c\u2028\u0085 "quoted" \\ 销售 e\u0301 🫖\ufeff'


def fill(source):
    settings = {"description": "Notes", "history_days": 7, "conversation_ttl_seconds": 86_400}
    ok(source.api.patch(STORE, memory_store=settings))
    seed(source.api, "ann", "tea", entries=45)
    seed(source.api, "b/ö #1%", "coffee", entries=2)
    source.api.save("/memories/odd é/x y.md", AWKWARD, description=AWKWARD, expire_time="2099-01-01T00:00:00Z")
    source.api.save("/memories/empty")
    conversation = source.start(*(f"m{n}" for n in range(130)), scope={"kind": "team", "value": "ann"})
    source.pop(conversation, "m0", "m64", "m129")
    unknown = {"type": "future", "none": None, "large": 10**30, "small": 1e-7, "text": AWKWARD}
    ok(source.ann.post(f"{CONVERSATIONS}/{conversation}/items", items=[unknown]))
    source.start()
    source.say("hello")
    source.say("be brief", role="system")
    source.say(*[AWKWARD] * 10)
    source.say("elsewhere", workflowId="other", blockId="agent", blockName="Agent")


@pytest.mark.on_engines("sqlite", "ministack")
def test_every_kind_of_data_arrives_with_its_ids_order_and_times(source, target):
    fill(source)
    export = source.export()
    first = target.load(export)
    assert data_of(target.export()) == data_of(export)
    counts = {"entries": 49, "conversations": 4, "items": 132, "block records": 4, "messages": 17}
    assert first.counts == {kind: {"created": count} for kind, count in counts.items()}
    assert target.load(export).counts == {kind: {"unchanged": count} for kind, count in counts.items()}


def test_imported_data_answers_as_it_did_at_the_source(source, target):
    fill(source)
    target.load(source.export())
    reads = [
        (ENTRIES, {"view": "full"}),
        (CONVERSATIONS, {}),
        (BLOCKS, {"timestamps": True}),
        (BLOCKS, {"lastMessages": 1}),
        (BLOCKS, {"workflowId": "other", "blockName": "Agent"}),
    ]
    for url, query in reads:
        assert ok(target.ann.get(url, **query)) == ok(source.ann.get(url, **query))
    assert ok(target.ann.post(CONVERSATIONS, external_id="tea")) == ok(
        source.ann.post(CONVERSATIONS, external_id="tea")
    )
    for _ in ("pending", "indexed"):
        (found,) = ok(target.ann.post(f"{ENTRIES}:search", query="销售"))["results"]
        assert found["memory_entry"]["contents"] == AWKWARD
        target.rig.drain()


def test_a_second_import_and_an_import_into_the_source_write_nothing(source, target):
    fill(source)
    export = source.export()
    target.load(export)
    for side in (source, target):
        rows = side.rig.all_rows()
        assert side.load(export).told == []
        assert side.rig.all_rows() == rows


def test_one_scope_can_be_picked_on_either_side(source, target):
    for scope in ("al", "ann", "ann2"):
        seed(source.api, scope, "tea", entries=1)
    target.load(source.export(), scope="ann")
    assert data_of(target.export()) == data_of(source.export("ann"))


def test_an_import_that_is_cut_off_at_any_request_ends_the_same(source, target):
    seed(source.api, "ann", "tea", entries=45)
    source.start(*(f"m{number}" for number in range(90)))
    export, network = source.export(), Network(target.api)
    # So that requests end in the middle of the entries and of a history.
    target.rig.services.imports.seconds_per_request = 0
    target.load(export, client=network.client())
    for cut in range(len(network.requests)):
        ok(target.api.delete(STORE))
        network.faults = [None] * cut + [lose_reply]
        with pytest.raises(ReplyLost):
            target.load(export, client=network.client(retries=0))
        target.load(export)
        assert data_of(target.export()) == data_of(export)


def test_requests_that_run_out_of_time_or_lose_their_replies_make_no_duplicates(source, target):
    fill(source)
    target.rig.services.imports.seconds_per_request = 0
    network, export = Network(target.api), source.export()
    network.faults = [None, None] + [lose_reply, None, None] * 6
    target.load(export, client=network.client())
    assert not network.faults
    assert data_of(target.export()) == data_of(export)


def _item_that_fills_a_body():
    room = MAX_BODY_BYTES - len('{"items":[{"role":"user","content":""}]}')
    noise = base64.b64encode(random.Random(1).randbytes(room)).decode()[:room]
    return f'{{"role":"user","content":"{noise}"}}'


@pytest.mark.parametrize(
    "item",
    [
        _item_that_fills_a_body,
        lambda: '{"type":"grows","numbers":[' + ",".join(["1e15"] * 300_000) + "]}",
        lambda: '{"type":"deep","value":' + "[" * 61 + "]" * 61 + "}",
    ],
    ids=["whole body", "numbers that grow to 5.7 MB", "deepest"],
)
def test_any_item_that_the_api_accepts_survives(source, target, item):
    conversation = source.start("before")
    ok(source.ann.request("POST", f"{CONVERSATIONS}/{conversation}/items", content=f'{{"items":[{item()}]}}'))
    source.append(conversation, "after")
    export = source.export()
    assert target.load(export).counts["items"] == {"created": 3}
    assert data_of(target.export()) == data_of(export)


def test_the_parts_of_a_large_item_do_not_outlive_it(target):
    head, item = conversation_lines("conv_1", "large")
    item["item"]["content"] = "oolong" + " " * MAX_BODY_BYTES
    target.load(file_of(head, item))
    target.pop("conv_1", "large")
    target.rig.settle()
    assert target.rig.rows_holding("oolong") == []


def test_the_largest_texts_survive_though_json_makes_them_six_times_larger(source, target):
    controls = "\x01" * (256 * 1024)
    for name in "abc":
        source.api.save(f"/memories/{name}", controls, description="\x02" * 2048)
    source.say(*[controls] * 4, *(f"{n:02}" + "x" * 250_000 for n in range(40)))
    export = source.export()
    assert target.load(export).counts["messages"] == {"created": 44}
    assert data_of(target.export()) == data_of(export)


def test_a_history_of_many_requests_is_merged_in_order(target):
    contents = [f"m{number % 7}" for number in range(2100)]
    target.load(file_of(*record_lines(*contents[:1100])))
    assert target.load(file_of(*record_lines(*contents))).counts["messages"] == {"unchanged": 1100, "created": 1000}
    assert target.said() == contents


def test_a_conversation_of_twenty_thousand_items_survives(target):
    ids = [f"m{number}" for number in range(20_000)]
    target.load(file_of(*conversation_lines("conv_1", *ids)))
    assert [line["item"]["id"] for line in data_of(target.export()) if line["type"] == "item"] == ids


def test_erasing_a_scope_removes_all_that_an_import_wrote(source, target):
    seed(source.api, "ann", "oolong", entries=3)
    target.load(source.export())
    ok(target.api.delete(f"{STORE}/scopes", scope="ann"))
    target.rig.settle()
    assert target.rig.rows_holding("oolong") == target.rig.rows_holding("#ann#") == []


def test_a_token_bound_to_a_scope_exports_that_scope_alone(source):
    seed(source.api, "ann", "tea", entries=1)
    seed(source.api, "bob", "coffee", entries=1)
    token = ok(source.api.post("/api/memhold/v1/tokens", memory_store=STORE_NAME, scope="ann", read_only=True))["token"]
    lines = list(export_store(client_on(source.api, token), STORE_NAME))
    assert lines[1:] == data_of(source.export("ann"))[1:-1]
