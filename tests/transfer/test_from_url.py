"""`memhold export --from-url`."""

import pytest

from tests.support.commands import Command
from tests.transfer.reference_server import STORE_NAME, TOKEN, Reference, serving
from tests.transfer.support import message

TIMES = {"create_time": "2025-01-01T00:00:00.123456789Z", "update_time": "2025-02-01T01:00:00+01:00"}
CHAT = "0b1c7e52-4f0e-4d55-9d3c-6a1f2f6b7c11"


@pytest.fixture
def reference():
    reference = Reference()
    reference.entries = {
        "ann": {
            f"/memories/{name}": {"contents": name, "description": "about", **TIMES} for name in ("a", "b é+&", "c")
        },
        "b ö": {"/memories/empty": {"has_contents": False}, "/memories/deleted after the listing": None},
    }
    reference.conversations = {
        CHAT: {"metadata": {"topic": "tea"}, "items": [message(name) for name in "abcde"]},
        "conv_2": {"items": []},
    }
    return reference


@pytest.fixture
def export(reference, tmp_path):
    with serving(reference) as url:

        def run(*options, token=TOKEN, exit_code=0):
            memhold = Command(MEMHOLD_SOURCE_TOKEN=token, MEMHOLD_TOKEN="the-token-of-another-server")
            arguments = "--store", STORE_NAME, "--from-url", url, *options, str(run.file)
            return memhold("export", *arguments, exit_code=exit_code).stderr

        run.file = tmp_path / "source.jsonl"
        yield run


def test_the_named_scopes_and_conversations_reach_memhold(reference, export, target, tmp_path):
    (scopes := tmp_path / "scopes.txt").write_bytes("\ufeffann\r\nb ö\r\n\r\nnobody\r\n".encode())
    (ids := tmp_path / "ids.txt").write_text(f"{CHAT}=ann\n")
    reference.throttled = 2
    told = export("--scopes", str(scopes), "--conversations", str(ids), "--conversation", "conv_2=b ö")
    assert "Nothing was found in 1 of the scopes, such as nobody" in told
    counts = target.load(export.file.read_bytes()).counts
    assert counts == {"entries": {"created": 4}, "conversations": {"created": 2}, "items": {"created": 5}}
    entry = target.api.read("/memories/b é+&")
    assert (entry["contents"], entry["description"]) == ("b é+&", "about")
    assert (entry["create_time"], entry["update_time"]) == ("2025-01-01T00:00:00.123000Z", "2025-02-01T00:00:00Z")
    assert target.api.paths("b ö") == ["/memories/empty"]
    assert (target.metadata(CHAT), target.item_ids(CHAT)) == ({"topic": "tea"}, list("abcde"))
    assert target.api.get(f"/v1/conversations/{CHAT}").json()["created_at"] == 1_750_000_000


def test_a_second_export_brings_the_changes_and_spares_the_targets(reference, export, target):
    export("--scope", "ann", "--conversation", CHAT)
    target.load(export.file.read_bytes())
    target.label(CHAT, topic="theirs")
    target.append(CHAT, "theirs")
    reference.entries["ann"]["/memories/a"]["contents"] = "edited within the same second"
    reference.conversations[CHAT]["items"][3:] = [message("f")]
    export("--scope", "ann", "--conversation", CHAT)
    assert target.load(export.file.read_bytes()).counts["entries"] == {"updated": 1, "unchanged": 2}
    assert (target.metadata(CHAT), target.item_ids(CHAT)) == ({"topic": "theirs"}, [*"abc", "theirs", "f"])


@pytest.mark.parametrize(
    ("options", "exit_code", "told"),
    [
        ((), 2, "needs --scope"),
        (("--scope", "ann", "--scope", "bob", "--conversation", CHAT), 2, "as ID=SCOPE"),
        (("--conversation", "conv_3=ann"), 1, "cannot read the conversation conv_3 from the source: not found"),
    ],
)
def test_a_wrong_list_writes_no_file(export, options, exit_code, told):
    assert told in export(*options, exit_code=exit_code)
    assert not export.file.exists()


def test_the_source_gets_its_own_token_and_never_memholds(reference, export):
    assert "MEMHOLD_SOURCE_TOKEN" in export("--scope", "ann", token=None, exit_code=2)
    assert "bad token" in export("--scope", "ann", token="wrong", exit_code=1)
    assert reference.tokens_seen == {"Bearer wrong"}


def test_what_memhold_would_refuse_is_exported_and_named(reference, export):
    reference.entries["ann"]["/memories/c"]["contents"] = "x" * 300_000
    assert "line 4: contents must be at most" in export("--scope", "ann", exit_code=1)
    assert b"x" * 300_000 in export.file.read_bytes()
