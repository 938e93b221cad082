"""What an import did."""

from collections import Counter
from collections.abc import Iterator

from memhold.transfer.models import Outcome

ENTRIES, DELETED_ENTRIES, CONVERSATIONS, ITEMS, RECORDS, MESSAGES = KINDS = (
    "entries",
    "deleted entries",
    "conversations",
    "items",
    "block records",
    "messages",
)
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
