"""`memhold export` and `memhold import`, against real servers."""

import os
import stat

import pytest

from memhold.client.transfer.writing import write_export
from tests.support.api import STORES, TOKENS, Api, ok, refused
from tests.support.commands import Command
from tests.support.seeding import seed
from tests.transfer.support import conversation_lines, data_of, entry_line, file_of


@pytest.fixture
def admin(server):
    api = Api.at(server.url)
    with api.http:
        yield api


@pytest.fixture
def file(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "export é.jsonl"


@pytest.mark.on_engines("ministack")
def test_from_a_laptop_to_dynamodb_and_out_again(_embedded_server, memhold, file):
    laptop, name = Api.at(_embedded_server.url), "main.default.moving"
    with laptop.http:
        laptop.create_store(name, description="Mine", history_days=3)
        seed(laptop, "ann", "tea", name, entries=50)
    Command(MEMHOLD_URL=_embedded_server.url, MEMHOLD_TOKEN=_embedded_server.token)(
        "export", "--store", name, str(file)
    )
    first, result = file.read_bytes(), memhold("import", "--store", name, str(file))
    assert result.stderr == f"Created the store {name}\n"
    assert result.stdout.splitlines() == [
        f"{kind}: {count} created, 0 updated, 0 unchanged, 0 kept"
        for kind, count in {"entries": 50, "conversations": 1, "items": 2, "block records": 1, "messages": 2}.items()
    ]
    assert "entries 50, conversations 1" in memhold("export", "--store", name, str(file)).stderr
    assert data_of(file.read_bytes()) == data_of(first)


def test_an_export_is_private_even_over_a_public_file(memhold, store_name, file):
    file.touch(0o666)
    memhold("export", "--store", store_name, str(file))
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "holds no data" in memhold("import", "--store", store_name, str(file)).stderr


def test_an_export_that_fails_leaves_the_earlier_file_and_no_other(memhold, store_name, file):
    file.write_text("earlier")
    assert "scope anne not found" in memhold.failure(
        "export", "--store", store_name, "--scope", "anne", str(file), exit_code=5
    )

    def interrupted():
        yield entry_line("a", "x" * 100_000)
        assert file.read_text() == "earlier"
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_export(file, interrupted())
    assert [(path, path.read_text()) for path in file.parent.iterdir()] == [(file, "earlier")]


def test_what_is_not_a_file_is_refused(memhold, store_name, file):
    assert "does not exist" in memhold.failure("export", "--store", store_name, str(file / "x"), exit_code=1)
    assert "No such file" in memhold.failure("import", "--store", store_name, str(file), exit_code=1)
    os.mkfifo(file)
    assert "not a regular file" in memhold.failure("export", "--store", store_name, str(file), exit_code=1)
    assert "not a regular file" in memhold.failure("import", "--store", store_name, str(file), exit_code=2)


def test_a_damaged_last_record_is_named_before_even_the_store_is_made(memhold, admin, file):
    file.write_bytes(file_of(*(entry_line(number) for number in range(1500)), entry_line("a//b")))
    result = memhold("import", "--store", "main.default.never", str(file), exit_code=2)
    assert result.stderr.startswith(f"{file}: line 1502: path must name a file")
    assert result.stderr.endswith("memhold: nothing was imported\n")
    refused(admin.get(f"{STORES}/main.default.never"), 404)


def test_a_scope_that_the_file_lacks_is_refused(memhold, store_name, file):
    file.write_bytes(file_of(entry_line("a")))
    assert "renames none" in memhold("import", "--store", store_name, "--scope", "bob", str(file), exit_code=2).stderr


def test_a_missing_store_needs_the_right_to_create_it(server, admin, file):
    file.write_bytes(file_of(entry_line("a")))
    joe = Command(MEMHOLD_URL=server.url, MEMHOLD_TOKEN=ok(admin.post(TOKENS, principal="importer"))["token"])
    line = joe.failure("import", "--store", "main.default.joes", str(file), exit_code=4)
    assert "the store does not exist, and this token cannot create it" in line


def test_a_refused_conversation_is_an_exit_code(memhold, store_name, file):
    file.write_bytes(file_of(*conversation_lines(os.urandom(8).hex(), "a"), entry_line("a")))
    memhold("import", "--store", store_name, str(file))
    result = memhold("import", "--store", f"{store_name}-copy", str(file), exit_code=6)
    assert result.stdout.startswith("entries: 1 created")


def test_a_terminal_shows_progress(memhold, store_name, file):
    file.write_bytes(file_of(entry_line("a")))
    shown = memhold.on_terminal("import", "--store", store_name, str(file))
    assert "Checking" in shown and "Importing" in shown and "100%" in shown
    assert "2 lines" in memhold.on_terminal("export", "--store", store_name, str(file))
