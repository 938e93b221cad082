"""`memhold import FOLDER`."""

import os
import time

import pytest

from memhold.client import MemoryClient
from memhold.entries.edits import MAX_CONTENTS_BYTES


class Notes:
    def __init__(self, folder, memhold, client, store):
        self.folder, self._memhold, self._client, self._store = folder, memhold, client, store

    def write(self, name, data, age=100):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        os.utime(path, (time.time() - age,) * 2)

    def load(self, *options, exit_code=0):
        arguments = "--store", self._store, "--scope", "ann", str(self.folder), *options
        return self._memhold("import", *arguments, exit_code=exit_code)

    def stored(self):
        entries = self._client.list_entries(self._store, scope="ann", with_contents=True)
        return {entry.path.removeprefix("/memories/"): entry.contents for entry in entries}

    def agent_writes(self, name, contents):
        self._client.create_entry(self._store, f"/memories/{name}", contents, scope="ann", overwrite=True)


@pytest.fixture
def notes(tmp_path, memhold, server, store_name):
    with MemoryClient(server.url, server.token) as client:
        yield Notes(tmp_path, memhold, client, store_name)


def test_notes_saved_on_windows_or_macos_import_like_clean_ones(notes):
    notes.write("Meeting notes/Caf\u00e9 100%.MD", b"\xef\xbb\xbf# Caf\xc3\xa9\r\n\r\nTea\r\n")
    notes.write("re\u0301sume\u0301.txt", b"one\rtwo")
    notes.write("empty.markdown", b"")
    notes.write("full.md", b"\xef\xbb\xbf" + b"\r\n" * MAX_CONTENTS_BYTES)
    assert notes.load().stdout == "entries: 4 created, 0 updated, 0 unchanged, 0 kept\n"
    assert notes.stored() == {
        "Meeting notes/Caf\u00e9 100%.MD": "# Café\n\nTea\n",
        "r\u00e9sum\u00e9.txt": "one\ntwo",
        "empty.markdown": "",
        "full.md": "\n" * MAX_CONTENTS_BYTES,
    }


def test_other_files_and_links_are_named_and_hidden_ones_ignored(notes):
    for name in ("a.md", "photo.png", ".git/HEAD.md", "._a.md"):
        notes.write(name, b"text")
    (notes.folder / "link.md").symlink_to("a.md")
    (notes.folder / "loop").symlink_to(".")
    assert "(3): link.md, loop, photo.png" in notes.load().stderr
    assert list(notes.stored()) == ["a.md"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("latin.md", "café".encode("cp1252"), "latin.md: is not UTF-8 text"),
        ("sub/wide.txt", "tea".encode("utf-16"), "sub/wide.txt: is not UTF-8 text"),
        ("wide.txt", "tea".encode("utf-16-le"), "wide.txt: is not UTF-8 text"),
        ("large.md", "é".encode() * (MAX_CONTENTS_BYTES // 2 + 1), "large.md: is too large"),
        ("tab\there.md", b"", "tab\\there.md: has a name that no entry can have"),
        (os.fsdecode(b"caf\xe9.md"), b"", "has a name that is not UTF-8"),
        ("e\u0301.md", b"", "has the same name as another note"),
    ],
    ids=["cp1252", "utf-16", "utf-16 unmarked", "large", "control", "name", "twins"],
)
def test_a_note_that_cannot_be_imported_is_named_and_nothing_is_written(notes, name, data, cause):
    notes.write("\u00e9.md", b"sound")
    notes.write(name, data)
    assert cause in notes.load(exit_code=2).stderr
    assert notes.stored() == {}


def test_a_second_import_applies_edits_and_keeps_the_agents(notes):
    for name in ("edited.md", "same.md", "agents.md"):
        notes.write(name, b"one")
    notes.load()
    notes.agent_writes("agents.md", "the agent's")
    notes.write("edited.md", b"two", age=50)
    # As after a fresh checkout, or from a machine whose clock is ahead.
    notes.write("same.md", b"one", age=-100)
    notes.write("agents.md", b"one", age=-100)
    result = notes.load()
    assert result.stdout == "entries: 0 created, 1 updated, 1 unchanged, 1 kept\n"
    assert "kept: entry /memories/agents.md" in result.stderr
    assert notes.stored() == {"edited.md": "two", "same.md": "one", "agents.md": "the agent's"}
    notes.load("--overwrite")
    assert notes.stored()["agents.md"] == "one"


def test_a_folder_needs_a_scope_and_some_notes(notes, memhold, store_name):
    assert "needs --scope" in memhold.failure("import", "--store", store_name, str(notes.folder), exit_code=2)
    assert "holds no notes" in notes.load(exit_code=2).stderr


def test_changed_note_is_imported_whatever_its_time(notes):
    notes.write("a.md", b"new", age=10)
    notes.load()
    notes.write("a.md", b"from an archive", age=10**6)
    assert notes.load().stdout == "entries: 0 created, 1 updated, 0 unchanged, 0 kept\n"
    assert notes.stored() == {"a.md": "from an archive"}
