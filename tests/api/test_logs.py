"""No token and no memory text reaches a log."""

import logging

from tests.support.api import ENTRIES, STORE, TOKENS, Api, ok, refused
from tests.support.processes import run_server
from tests.support.seeding import everything, seed

WORD = "qzxjsecret"


def test_server_logs_neither_tokens_nor_text(tmp_path):
    with run_server(tmp_path) as server:
        admin = Api.at(server.url)
        admin.create_store()
        token = ok(admin.post(TOKENS, comment=WORD))["token"]
        api = admin.using(token)
        everything(api, WORD, WORD, seed(api, WORD, WORD, entries=3))
        refused(api.post(ENTRIES, scope=WORD, path=WORD, contents=WORD))
        refused(api.request("POST", ENTRIES, content=WORD.encode()))
        refused(api.get(f"/{WORD}", token=token), 404)
        refused(api.using(WORD).get(STORE), 401)
        ok(api.delete(f"{STORE}/scopes", scope=WORD))
    log = server.log.read_text()
    assert "listening on" in log
    assert not any(secret in log for secret in (WORD, token, server.token))


def test_failure_is_logged_by_kind_and_stack_without_its_message(rig, api, caplog, monkeypatch):
    def fail(*arguments, **options):
        raise KeyError(WORD)

    api.save("/memories/a", WORD)
    changes = rig.take_changes()
    monkeypatch.setattr(rig.backend.table, "query", fail)
    with caplog.at_level(logging.DEBUG, "memhold"):
        response = api.get(ENTRIES, scope="ann")
        assert rig.worker.handle(changes) == changes
    assert WORD not in str(refused(response, 500))
    assert response.headers["x-should-retry"] == "false"
    assert [("KeyError" in record.message, "in fail" in record.message) for record in caplog.records] == [
        (True, True)
    ] * 2
    assert WORD not in caplog.text
