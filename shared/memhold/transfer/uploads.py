"""An item that is too large for one request, kept in parts until the request that names it comes.

An item can fill a body by itself, and it grows when it is stored: by its id and status, and by numbers written out.
"""

import base64
from typing import Any

from memhold.errors import InvalidParameter
from memhold.storage.backend import Backend
from memhold.storage.jobs.purge import DropRows
from memhold.storage.space import Space
from memhold.storage.table import codec
from memhold.storage.table.base import Row
from memhold.transfer.keys import upload_key
from memhold.transfer.models import ImportPart, Upload
from memhold.wire.json_input import MAX_DEPTH, parse_object

_KEPT_SECONDS = 15 * 60


def save_part(backend: Backend, space: Space, part: ImportPart) -> None:
    try:
        data = base64.b64decode(part.data, validate=True)
    except ValueError:
        raise InvalidParameter("data", "must be base64") from None
    # Not dropped once it is used, since the request that uses it may be sent again.
    backend.jobs.add(DropRows((upload_key(space, part.upload_id),)), delay_seconds=_KEPT_SECONDS)
    backend.table.write_many(put=[Row(upload_key(space, part.upload_id, part.number), codec.encode(data))])


def read_upload(backend: Backend, space: Space | None, upload: Upload) -> dict[str, Any]:
    keys = [upload_key(space, upload.upload_id, number) for number in range(upload.parts)] if space else []
    rows = backend.table.get_many(keys) if keys else {}
    if len(rows) < upload.parts:
        raise InvalidParameter(
            "upload", f"must name parts that were all sent in the last {_KEPT_SECONDS // 60} minutes"
        )
    # As deep as it could be inside `items`.
    return parse_object(b"".join(codec.decode(rows[key].data, bytes) for key in keys), max_depth=MAX_DEPTH - 2)
