"""The one HTTP client that times both Memhold and ogx: the standard library's, on one keep-alive connection."""

import json
from collections.abc import Mapping
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlencode, urlsplit


class Connection:
    """Keyword arguments are the query of a GET or DELETE, and the body of a POST or PATCH."""

    def __init__(self, url: str, headers: Mapping[str, str] | None = None) -> None:
        self._http = HTTPConnection(urlsplit(url).netloc, timeout=120)
        self._headers = {"Content-Type": "application/json", **(headers or {})}

    def send(self, method: str, path: str, /, **fields: object) -> Any:
        """Return the parsed reply, which must be a success."""
        body = json.dumps(fields).encode() if method in ("POST", "PATCH") else None
        target = f"{path}?{urlencode(fields)}" if fields and not body else path
        self._http.request(method, target, body, self._headers)
        response = self._http.getresponse()
        reply = response.read()
        if response.status != 200:
            raise RuntimeError(f"{method} {path} answered {response.status}: {reply[:500]!r}")
        return json.loads(reply)

    def reopen(self) -> None:
        """Call this before a timed turn, since a server closes a connection that has lain idle."""
        self._http.close()
        self._http.connect()
