"""Writing an export file, which takes its final name only when it is whole."""

import json
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memhold.client.transfer.problems import TransferError

Line = dict[str, Any]

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def line(kind: str, **fields: Any) -> Line:
    return {"type": kind} | {name: value for name, value in fields.items() if value is not None}


def write_export(path: Path, lines: Iterable[Line]) -> None:
    """Write the lines and the `end` line. On any failure, a file that was at `path` stays as it was."""
    # Renaming over a device such as /dev/stdout would replace the device.
    if path.exists() and not path.is_file():
        raise TransferError(f"{path} is not a regular file; name a file to write")
    path = path.resolve()
    if not path.parent.is_dir():
        raise TransferError(f"the folder {path.parent} does not exist")
    # Made with mode 0600, and beside the final file, since a rename cannot cross file systems.
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".memhold-", suffix=".partial")
    try:
        # Another server's text may hold a lone surrogate. It becomes a JSON escape, and the check then names its line.
        with os.fdopen(descriptor, "w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            count = 0
            for fields in lines:
                file.write(_ENCODER.encode(fields) + "\n")
                count += 1
            file.write(_ENCODER.encode(line("end", lines=count + 1)) + "\n")
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
