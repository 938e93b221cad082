"""What stops an export or an import."""

from memhold.errors import MemholdError

_MOST_PROBLEMS = 20


class TransferError(MemholdError):
    """Its lines are for the user. They name places and rules, and hold no memory text."""

    def __init__(self, *lines: str) -> None:
        super().__init__("; ".join(lines))
        self.lines = lines


class Problems:
    """Collects the faults of an input, so that one run shows several of them."""

    def __init__(self) -> None:
        self._found: list[str] = []

    def add(self, problem: str) -> None:
        self._found.append(problem)
        if len(self._found) == _MOST_PROBLEMS:
            raise TransferError(*self._found, f"stopped looking after {_MOST_PROBLEMS} problems")

    def raise_any(self) -> None:
        if self._found:
            raise TransferError(*self._found)
