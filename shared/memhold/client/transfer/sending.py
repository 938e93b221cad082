"""Sending checked lines to the import routes, in requests that stay within the server's limits."""

import base64
import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, TypeVar

from pydantic_core import to_json

from memhold.client import MemoryClient
from memhold.client.transfer.lines import ItemLine
from memhold.errors import Aborted, AlreadyExists
from memhold.transfer import models
from memhold.transfer.models import Outcome
from memhold.wire.fields import MAX_BODY_BYTES

T = TypeVar("T")

# One record may pass this by itself. The largest entry or message, all escapes, takes 1.6 MB.
_BATCH_BYTES = 1_000_000
# The rest of a body is room for the conversation's metadata.
_LARGEST_INLINE_ITEM = MAX_BODY_BYTES - 100_000
_REASONS_TO_KEEP = {
    Outcome.KEPT: "the store has changes of its own",
    Outcome.OLDER: "a later export was imported",
}
KINDS = ("entries", "deleted entries", "conversations", "items", "block records", "messages")
ENTRIES, DELETED_ENTRIES, CONVERSATIONS, ITEMS, RECORDS, MESSAGES = KINDS
_ALWAYS_SHOWN = (Outcome.CREATED, Outcome.UPDATED, Outcome.UNCHANGED, Outcome.KEPT)


class Report:
    def __init__(self) -> None:
        self.counts: dict[str, Counter[Outcome]] = {kind: Counter() for kind in KINDS}
        self.kept = 0
        self.refused = 0

    def summary(self) -> Iterator[str]:
        for kind, counts in self.counts.items():
            if counts.total():
                shown = [outcome for outcome in Outcome if outcome in _ALWAYS_SHOWN or counts[outcome]]
                yield f"{kind}: " + ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in shown)


class Sender:
    """`tell` gets a line for each thing that was kept or refused."""

    def __init__(self, client: MemoryClient, store: str, tell: Callable[[str], object], *, overwrite: bool) -> None:
        self._client = client
        self._store = store
        self._tell = tell
        self._overwrite = overwrite
        self.report = Report()

    def entries(self, entries: Iterable[models.ImportedEntry]) -> None:
        for batch, _ in _batches(entries):
            while batch:
                request = models.ImportEntries(entries=batch, overwrite=self._overwrite)
                outcomes = self._client.import_entries(self._store, request).outcomes
                for entry, outcome in zip(batch, outcomes, strict=False):
                    reason = _REASONS_TO_KEEP.get(outcome)
                    counts = self.report.counts[DELETED_ENTRIES if entry.delete_time else ENTRIES]
                    counts[Outcome.KEPT if reason else outcome] += 1
                    if reason:
                        self._kept(f"entry {entry.path} in scope {entry.scope}", reason)
                batch = batch[len(outcomes) :]

    def conversation(
        self, conversation: models.ImportedConversation, items: Iterable[ItemLine], exported_at: datetime
    ) -> None:
        def send(batch: list[ItemLine], cursor: str | None, last: bool) -> models.ImportedLog:
            upload = self._upload_if_large(conversation.scope, batch[0].item) if len(batch) == 1 else None
            request = models.ImportConversation(
                conversation=conversation,
                items=[] if upload else [line.item for line in batch],
                event_times=[line.event_time for line in batch],
                upload=upload,
                exported_at=exported_at,
                cursor=cursor,
                last=last,
                overwrite=self._overwrite,
            )
            return self._client.import_conversation(self._store, request)

        name = f"conversation {conversation.id} in scope {conversation.scope}"
        self._history(name, CONVERSATIONS, ITEMS, items, send)

    def block_record(
        self, record: models.ImportedBlockRecord, messages: Iterable[models.ImportedMessage], exported_at: datetime
    ) -> None:
        def send(batch: list[models.ImportedMessage], cursor: str | None, last: bool) -> models.ImportedLog:
            request = models.ImportBlockRecord(
                record=record,
                messages=batch,
                exported_at=exported_at,
                cursor=cursor,
                last=last,
                overwrite=self._overwrite,
            )
            return self._client.import_block_record(self._store, request)

        name = f"block record {record.conversation_id}:{record.block_id} of {record.workflow_id}"
        self._history(f"{name} in scope {record.scope}", RECORDS, MESSAGES, messages, send)

    def _history(
        self,
        name: str,
        kind: str,
        part_kind: str,
        parts: Iterable[T],
        send: Callable[[list[T], str | None, bool], models.ImportedLog],
    ) -> None:
        outcome, remark, counts = Outcome.UNCHANGED, None, Counter[Outcome]()
        try:
            for reply in _replies(parts, send):
                outcome = outcome if reply.outcome is Outcome.UNCHANGED else reply.outcome
                remark = reply.remark or remark
                counts.update(reply.counts)
        except (AlreadyExists, Aborted) as error:
            self.report.refused += 1
            self._tell(f"not imported: {name}: {error}")
            return
        if outcome in (Outcome.UNCHANGED, Outcome.KEPT) and (counts[Outcome.CREATED] or counts[Outcome.DELETED]):
            outcome = Outcome.UPDATED
        elif outcome is Outcome.UNCHANGED and counts[Outcome.KEPT]:
            outcome = Outcome.KEPT
        self.report.counts[kind][outcome] += 1
        self.report.counts[part_kind].update(counts)
        own = f"{counts[Outcome.KEPT]:,} of its {part_kind} differ from the import's" if counts[Outcome.KEPT] else None
        if remark or own:
            self._kept(name, "; ".join(filter(None, (remark, own))))

    def _kept(self, name: str, reason: str) -> None:
        self.report.kept += 1
        self._tell(f"kept: {name}: {reason}")

    def _upload_if_large(self, scope: str, item: dict[str, Any]) -> models.Upload | None:
        if len(body := to_json(item)) <= _LARGEST_INLINE_ITEM:
            return None
        upload_id, starts = secrets.token_hex(16), range(0, len(body), models.PART_BYTES)
        for number, start in enumerate(starts):
            data = base64.b64encode(body[start : start + models.PART_BYTES]).decode()
            self._client.import_part(
                self._store, models.ImportPart(scope=scope, upload_id=upload_id, number=number, data=data)
            )
        return models.Upload(upload_id=upload_id, parts=len(starts))


def _replies(
    parts: Iterable[T], send: Callable[[list[T], str | None, bool], models.ImportedLog]
) -> Iterator[models.ImportedLog]:
    cursor = None
    for batch, last in _batches(parts):
        while True:
            yield (reply := send(batch, cursor, last))
            if (cursor := reply.cursor) is None:
                return
            if reply.done:
                break
            batch = batch[reply.taken :]


def _batches(records: Iterable[T]) -> Iterator[tuple[list[T], bool]]:
    """Yield each batch, and whether it is the last. The last is empty only if there are no records."""
    batch: list[T] = []
    total = 0
    for record in records:
        size = len(to_json(record))
        if batch and (total + size > _BATCH_BYTES or len(batch) == models.MAX_RECORDS):
            yield batch, False
            batch, total = [], 0
        batch.append(record)
        total += size
    yield batch, True
