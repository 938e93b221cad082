"""What `memhold serve` leaves on this machine for the other commands: the admin token, and where it listens."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from memhold.settings import BadSettings
from memhold.tenancy.secret import new_secret

TOKEN_FILE = "admin-token"


class LocalServer(NamedTuple):
    url: str
    token_file: Path


def home() -> Path:
    """The default data folder."""
    return Path(os.environ.get("MEMHOLD_HOME") or Path.home() / ".memhold")


def admin_token_file(data: Path) -> Path:
    """Return the file that holds the admin token, making it on the first start."""
    file = data.resolve() / TOKEN_FILE
    if not file.exists():
        _write_private(file, f"{new_secret()}\n")
    return file


def read_token(file: Path) -> str:
    if not (token := file.read_text(encoding="utf-8-sig").strip()):
        raise BadSettings(f"{file} is empty; delete it, and `memhold serve` makes a new admin token")
    return token


def remember_server(server: LocalServer) -> None:
    _write_private(home() / "server.json", json.dumps({"url": server.url, "token_file": str(server.token_file)}))


def last_server() -> LocalServer | None:
    """Return the server that last started here with a token of its own making."""
    file = home() / "server.json"
    if not file.exists():
        return None
    saved = json.loads(file.read_text())
    return LocalServer(saved["url"], Path(saved["token_file"]))


def _write_private(file: Path, text: str) -> None:
    # Whole or not at all, and never readable by others in between.
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = file.with_name(f"{file.name}.{os.getpid()}")
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.replace(file)
