"""What search needs of the thing that it indexes.

A source leaves a marker for each path that a commit changes (`storage/markers.py`), and search reads the rest from it.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

from memhold.storage.space import Space


class Document(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def name(self) -> str:
        """The part of the path whose words are searched."""

    @property
    def description(self) -> str: ...
    @property
    def contents(self) -> str | None:
        """None until `Source.with_contents` has loaded it, if it is large."""

    @property
    def size(self) -> int: ...
    @property
    def expires_at(self) -> int | None: ...
    @property
    def event_ms(self) -> int: ...
    @property
    def facets(self) -> Mapping[str, Any]:
        """Its other fields that a filter can name."""

    @property
    def pinned(self) -> bool: ...
    @property
    def is_heading(self) -> bool:
        """A heading is never a result. It comes first in its folder, and lends its metadata to all the others there."""

    @property
    def stamp(self) -> str:
        """It changes with each write, and markers name it."""


D = TypeVar("D", bound=Document)


class Source(Protocol[D]):
    def get_many(self, space: Space, paths: Iterable[str]) -> dict[str, D]: ...

    def with_contents(self, space: Space, documents: Iterable[D], /) -> Iterator[D]:
        """One that was deleted meanwhile may be left out."""

    def walk(self, space: Space) -> Iterator[D]: ...

    def confirm_absent(self, space: Space, path: str) -> None:
        """Raise `Conflict` if a transaction is putting a document there."""


class Sources(NamedTuple):
    """A scope has two indexes. The space says which of them is meant."""

    entries: Source[Any]
    messages: Source[Any]

    def of(self, space: Space) -> Source[Any]:
        return self.messages if space.is_for_messages else self.entries
