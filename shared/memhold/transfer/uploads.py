"""An item that is too large for one request, kept in parts until the request that names it comes.

An item can fill a body by itself, and it grows when it is stored: by its id and status, and by numbers written out.
"""

import base64
from typing import Any

from memhold.backend import Backend
from memhold.errors import InvalidParameter
from memhold.jobs.purge import DropRows
from memhold.jobs.queue import JobQueue
from memhold.json_input import MAX_DEPTH, parse_object
from memhold.scopes.space import Section, Space
from memhold.table import codec
from memhold.table.base import Key, Row
from memhold.transfer.models import ImportPart, Upload

_KEPT_SECONDS = 15 * 60


def save_part(backend: Backend, space: Space, part: ImportPart) -> None:
    try:
        data = base64.b64decode(part.data, validate=True)
    except ValueError:
        raise InvalidParameter("data", "must be base64") from None
    # Not dropped once it is used, since the request that uses it may be sent again.
    drop = backend.service(JobQueue).put(DropRows((_range(space, part.upload_id),)), delay_seconds=_KEPT_SECONDS)
    backend.table.write_many(put=[drop.row])
    backend.table.write_many(put=[Row(_key(space, part.upload_id, part.number), codec.encode(data))])


def read_upload(backend: Backend, space: Space | None, upload: Upload) -> dict[str, Any]:
    keys = [_key(space, upload.upload_id, number) for number in range(upload.parts)] if space else []
    rows = backend.table.get_many(keys) if keys else {}
    if len(rows) < upload.parts:
        raise InvalidParameter(
            "upload", f"must name parts that were all sent in the last {_KEPT_SECONDS // 60} minutes"
        )
    # As deep as it could be inside `items`.
    return parse_object(b"".join(codec.decode(rows[key].data, bytes) for key in keys), max_depth=MAX_DEPTH - 2)


def _range(space: Space, upload_id: str) -> tuple[str, str]:
    return space.partition(Section.REQUESTS), f"upload#{upload_id}#"


def _key(space: Space, upload_id: str, number: int) -> Key:
    partition, prefix = _range(space, upload_id)
    return Key(partition, f"{prefix}{number}")
