"""Time on Lambda: a function is frozen between calls, and killed when its time is up."""

import socket
import time

import pytest

from memhold.settings import Settings
from memhold.storage.backend import Backend
from tests.support.api import ENTRIES, STORE, TOKENS, ok, refused
from tests.support.processes import ADMIN_TOKEN
from tests.support.rig import Rig


@pytest.mark.parametrize("wall_clock_moves", [5, -5])
def test_lease_ends_while_the_monotonic_clock_stands_still(api, rig, monkeypatch, wall_clock_moves):
    minted = ok(api.post(TOKENS))
    api.save("/memories/a")
    with Rig(Backend(rig.raw.table, rig.raw.index, Settings(admin_token=ADMIN_TOKEN, lease_seconds=3))) as frozen:
        assert frozen.api.using(minted["token"]).paths() == ["/memories/a"]
        ok(api.delete(f"{TOKENS}/{minted['token_id']}"))
        ok(api.delete(f"{STORE}/scopes", scope="ann"))
        wall_clock = time.time
        monkeypatch.setattr(time, "time", lambda: wall_clock() + wall_clock_moves)
        refused(frozen.api.using(minted["token"]).get(ENTRIES, scope="ann"), 401)
        frozen.api.save("/memories/b")
    assert api.paths() == ["/memories/b"]


@pytest.mark.parametrize(("unanswered", "status"), [("BatchGetItem", 503), ("TransactWriteItems", 500)])
def test_request_is_answered_before_the_functions_time_is_up(stack, functions, monkeypatch, unanswered, status):
    from botocore.httpsession import URLLib3Session

    stack.api.save("/memories/a")
    functions.seconds, send = 4, URLLib3Session.send
    with socket.create_server(("127.0.0.1", 0)) as silent:

        def send_into_silence(session, request):
            if unanswered in str(request.headers["X-Amz-Target"]):
                request.url = f"http://127.0.0.1:{silent.getsockname()[1]}/"
            return send(session, request)

        monkeypatch.setattr(URLLib3Session, "send", send_into_silence)
        started = time.monotonic()
        refused(stack.api.post(ENTRIES, scope="bob", path="/memories/a"), status)
    assert time.monotonic() - started < functions.seconds
