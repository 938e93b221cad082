"""Reading a store from any server that has the routes of Databricks' memory API, and maybe no others.

Those routes list neither scopes nor conversations, and a conversation does not tell its scope, so the user names them.
"""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any

from memhold.client import MemoryClient
from memhold.client.calls import fill
from memhold.client.transfer.exporting import CONVERSATION, entry_line, header_line, item_lines, listed_entries
from memhold.client.transfer.problems import TransferError
from memhold.client.transfer.writing import Line, line
from memhold.errors import MemholdError, NotFound
from memhold.wire.urls import STORE

# A listing leaves contents out, so each entry takes a request of its own.
_PARALLEL_GETS, _GETS_PER_STEP = 8, 64


def export_reference(
    client: MemoryClient, store: str, scopes: Sequence[str], conversations: Mapping[str, str]
) -> Iterator[Line]:
    """`conversations` gives each id's scope."""
    with _reading(f"the store {store}"):
        header = header_line(client, store)
    yield header
    # Before the entries, so that a wrong id ends the export early.
    for conversation_id, scope in conversations.items():
        with _reading(f"the conversation {conversation_id}"):
            found = client.request("GET", fill(CONVERSATION, conversation_id=conversation_id))
            created = datetime.fromtimestamp(int(found["created_at"]), UTC).isoformat().replace("+00:00", "Z")
            metadata = found.get("metadata") or {}
            yield line("conversation", scope=scope, id=conversation_id, metadata=metadata, create_time=created)
            yield from item_lines(client, conversation_id)
    with ThreadPoolExecutor(_PARALLEL_GETS) as pool:
        for scope in scopes:
            with _reading(f"the scope {scope}"):
                paths = (entry["path"] for entry in listed_entries(client, store, scope))
                while step := list(islice(paths, _GETS_PER_STEP)):
                    for entry in filter(None, pool.map(partial(_get_entry, client, store, scope), step)):
                        updated = entry.get("update_time") or entry.get("create_time") or header["exported_at"]
                        yield entry_line(scope, entry | {"update_time": updated})


def _get_entry(client: MemoryClient, store: str, scope: str, path: str) -> Any:
    try:
        return client.request("GET", fill(f"{STORE}/entries:get", store=store), query={"scope": scope, "path": path})
    except NotFound:
        # It was deleted after it was listed.
        return None


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except MemholdError as error:
        raise TransferError(f"cannot read {what} from the source: {error}") from None
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        raise TransferError(f"cannot read {what} from the source: a reply is not in the API's form") from None
