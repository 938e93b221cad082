"""Replies that DynamoDB gives and no emulator does, put in below botocore so that its own parser makes the errors."""

import json
from io import BytesIO

from botocore.awsrequest import AWSResponse
from botocore.httpsession import URLLib3Session
from urllib3 import HTTPResponse


class Wire:
    """A fault is a function of the request's JSON, and of `deliver`, which sends JSON on and returns the reply."""

    def __init__(self, client):
        self._session = URLLib3Session()
        self._scripts = {}
        self.sent = []
        client.meta.events.register("before-send.dynamodb", self._send)

    def script(self, operation, *faults, then=None):
        """Give the next requests of this operation to the faults in turn, and all later ones to `then`."""
        self._scripts[operation] = list(faults), then
        self.sent.clear()

    def mend(self):
        self._scripts.clear()

    def _send(self, request, **_):
        operation = request.headers["X-Amz-Target"].decode().partition(".")[2]
        faults, then = self._scripts.get(operation, ([], None))
        if operation in self._scripts:
            self.sent.append(json.loads(request.body))
        if not (fault := faults.pop(0) if faults else then):
            return None

        def deliver(payload):
            request.body = json.dumps(payload).encode()
            request.headers["Content-Length"] = str(len(request.body))
            return self._session.send(request)

        return fault(json.loads(request.body), deliver)


def reply(status, payload, headers=None):
    content = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return AWSResponse("", status, headers or {}, HTTPResponse(BytesIO(content), preload_content=False))


def error(code, status=400, **fields):
    return lambda request, deliver: reply(status, {"__type": f"com.amazonaws.dynamodb.v20120810#{code}", **fields})


def cancelled(reason):
    """The transaction's last action is the cause."""

    def fault(request, deliver):
        reasons = [{"Code": "None"}] * (len(request["TransactItems"]) - 1) + [{"Code": reason}]
        return error("TransactionCanceledException", CancellationReasons=reasons)(request, deliver)

    return fault


def raising(kind):
    def fault(request, deliver):
        raise kind(endpoint_url="http://127.0.0.1", error="broken")

    return fault


def applied_and(fault):
    def applying(request, deliver):
        assert deliver(request).status_code == 200
        return fault(request, deliver)

    return applying


def bad_checksum(request, deliver):
    return reply(200, b"{}", {"x-amz-crc32": "1"})


def bad_gateway(request, deliver):
    return reply(502, b"<html><body>Bad Gateway</body></html>")


def reading_only(count):
    """Serve so many of a BatchGetItem's keys, and hand the others back."""

    def fault(request, deliver):
        ((table, wanted),) = request["RequestItems"].items()
        served, left = wanted["Keys"][:count], wanted["Keys"][count:]
        found = json.loads(deliver({"RequestItems": {table: wanted | {"Keys": served}}}).content) if served else {}
        unprocessed = {table: wanted | {"Keys": left}} if left else {}
        return reply(200, {"Responses": found.get("Responses", {}), "UnprocessedKeys": unprocessed})

    return fault


def writing_only(count):
    def fault(request, deliver):
        ((table, writes),) = request["RequestItems"].items()
        if writes[:count]:
            deliver({"RequestItems": {table: writes[:count]}})
        return reply(200, {"UnprocessedItems": {table: writes[count:]} if writes[count:] else {}})

    return fault


def one_row_a_page(request, deliver):
    return deliver(request | {"Limit": 1})
