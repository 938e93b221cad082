"""Serving the console's files. They hold no data, so they need no token."""

import hashlib
from functools import cache
from pathlib import Path

from starlette.responses import Response

from memhold.api.http.router import Router
from memhold.errors import NotFound

router = Router("console")

_FOLDER = Path(__file__).with_name("static")
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    # With trusted types and no policy, the browser refuses `innerHTML` and its kin outright.
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


@cache
class _Files:
    """Their URLs hold a digest of them all, so a browser keeps them for good and never mixes two releases."""

    def __init__(self) -> None:
        self.assets = {
            path.name: path.read_bytes() for path in sorted(_FOLDER.iterdir()) if path.suffix in _MEDIA_TYPES
        }
        self.digest = hashlib.sha256(b"".join(self.assets.values())).hexdigest()[:12]
        self.page = (_FOLDER / "index.html").read_text("utf-8").replace("{assets}", f"/console/{self.digest}")


@router.get("/console", documented=False)
@router.get("/console/", documented=False)
def get_console() -> Response:
    return Response(_Files().page, headers=_HEADERS | {"cache-control": "no-store"}, media_type="text/html")


@router.get("/console/{digest}/{name}", documented=False)
def get_console_file(digest: str, name: str) -> Response:
    files = _Files()
    if digest != files.digest or name not in files.assets:
        raise NotFound("file")
    headers = _HEADERS | {"cache-control": "public, max-age=31536000, immutable"}
    return Response(files.assets[name], headers=headers, media_type=_MEDIA_TYPES[Path(name).suffix])
