"""Reading a folder of Markdown or text notes as entries."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from memhold.client.transfer.problems import Problems
from memhold.entries.edits import MAX_CONTENTS_BYTES
from memhold.entries.paths import ROOT, check_path
from memhold.transfer.models import ImportedEntry
from memhold.wire.fields import from_ms

SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text")


class NotesFolder:
    """`skipped` holds the files that are not notes, and links. Hidden files and folders are not looked at."""

    def __init__(self, folder: Path, scope: str) -> None:
        self._folder = folder
        self._scope = scope
        self.notes: list[Path] = []
        self.skipped: list[Path] = []
        self._find_notes()

    def entries(self, problems: Problems) -> Iterator[ImportedEntry]:
        names: dict[str, Path] = {}
        for name in self.notes:
            try:
                path = _entry_path(name)
                if names.setdefault(path, name) != name:
                    raise ValueError("has the same name as another note, with its accents encoded another way")
                yield self._entry(name, path)
            except OSError as error:
                problems.add(f"{name}: cannot be read: {error.strerror}")
            except ValueError as error:
                problems.add(f"{name}: {error}")

    def _find_notes(self) -> None:
        waiting = [Path()]
        while waiting:
            parent = waiting.pop()
            with os.scandir(self._folder / parent) as children:
                for child in children:
                    name = parent / child.name
                    if child.name.startswith("."):
                        continue
                    # A link could bring a file from outside the folder into a user's memory.
                    if child.is_dir(follow_symlinks=False):
                        waiting.append(name)
                    elif child.is_file(follow_symlinks=False) and name.suffix.lower() in SUFFIXES:
                        self.notes.append(name)
                    else:
                        self.skipped.append(name)
        self.notes.sort()
        self.skipped.sort()

    def _entry(self, name: Path, path: str) -> ImportedEntry:
        with (self._folder / name).open(encoding="utf-8-sig") as file:
            # A time in the future would make every later edit of the note look older.
            modified = min(max(os.fstat(file.fileno()).st_mtime, 0), time.time())
            try:
                contents = file.read(MAX_CONTENTS_BYTES + 1)
            except UnicodeDecodeError:
                raise ValueError("is not UTF-8 text; save it as UTF-8") from None
        if "\0" in contents:
            raise ValueError("is not UTF-8 text, since it holds NUL characters; save it as UTF-8")
        if len(contents.encode()) > MAX_CONTENTS_BYTES:
            raise ValueError(f"is too large: an entry holds at most {MAX_CONTENTS_BYTES:,} bytes; split it")
        return ImportedEntry(scope=self._scope, path=path, contents=contents, update_time=from_ms(int(modified * 1000)))


def _entry_path(name: Path) -> str:
    try:
        # From the name's bytes, so that it is the same in any locale.
        return check_path(ROOT + os.fsencode(name.as_posix()).decode())
    except UnicodeDecodeError:
        raise ValueError("has a name that is not UTF-8; rename it") from None
    except ValueError as error:
        raise ValueError(f"has a name that no entry can have: a path {error}") from None
