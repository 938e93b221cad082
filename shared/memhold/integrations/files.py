"""A scope's entries as files in folders, with a file system's rules. Paths here are whole and already checked."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from memhold.api.databricks.entry_models import Entry
from memhold.client import MemoryClient
from memhold.entries.edits import ReplaceAll
from memhold.entries.paths import ROOT, check_path
from memhold.errors import Aborted, NotFound

TOP = ROOT.rstrip("/")
_EDIT_ATTEMPTS = 60


class Refused(Exception):
    """What was asked breaks a rule. The message is for the model."""


class Files:
    def __init__(self, client: MemoryClient, store: str, scope: str | None) -> None:
        self._client = client
        self._store = store
        self._scope = scope
        # A folder is only a prefix of paths. Those that were emptied here live on in this set, as they would on a
        # disk, and so the store needs no placeholder entries.
        self._emptied = {TOP}

    def find(self, path: str) -> Entry | None:
        if path == TOP:
            return None
        try:
            return self._client.get_entry(self._store, path, scope=self._scope)
        except NotFound as error:
            if error.param != "path":
                raise
            return None

    def is_folder(self, path: str) -> bool:
        return bool(self._emptied_within(path)) or next(self._below(path, page_size=1), None) is not None

    def sizes(self, folder: str) -> Iterator[tuple[str, int]]:
        """Yield each file below the folder with its bytes, and each emptied folder with a slash at its end."""
        for entry in self._below(folder, with_contents=True):
            yield entry.path, len((entry.contents or "").encode())
        for path in self._emptied_within(folder):
            yield f"{path}/", 0

    def create(self, path: str, contents: str) -> None:
        self._check_free(path)
        self._client.create_entry(self._store, path, contents, scope=self._scope)

    def edit(self, path: str, change: Callable[[str], str]) -> tuple[str, str]:
        """Return the text before and after. If somebody else writes first, `change` is applied to their text."""
        for attempt in range(_EDIT_ATTEMPTS):
            if (entry := self.find(path)) is None:
                raise self.no_file(path)
            before = entry.contents or ""
            after = change(before)
            # Unchecked, so that the server words a refusal: pydantic's would quote the text.
            edit = ReplaceAll.model_construct(contents=after)
            with suppress(Aborted):
                self._client.update_entry(self._store, path, edit, scope=self._scope, expected_version=entry.version)
                return before, after
            time.sleep(random.uniform(0, min(0.01 * 2**attempt, 0.5)))
        raise Refused(f"{path} keeps being changed by someone else. Nothing was written; try again.")

    def delete(self, path: str) -> None:
        for file in self._files_at(path):
            self._delete_file(file)
        self._emptied = self._emptied - self._emptied_within(path)
        self._keep_parent(path)

    def clear(self) -> None:
        for entry in self._below(TOP):
            self._delete_file(entry.path)
        self._emptied = {TOP}

    def move(self, path: str, new_path: str) -> None:
        files = self._files_at(path)
        self._check_free(new_path)
        if new_path.startswith(f"{path}/"):
            # The SDK's tool has made the folders on the way by the time it finds this out.
            self._keep_parent(new_path)
            raise Refused(f"{path} cannot be moved into itself.")
        try:
            # All are checked before any moves, so that a path that grows too long cannot split a folder.
            moves = {file: check_path(new_path + file.removeprefix(path)) for file in files}
        except ValueError as error:
            raise Refused(f"Nothing was moved: each new path {error}.") from None
        for old, new in moves.items():
            self._client.rename_entry(self._store, old, new, scope=self._scope)
        emptied = self._emptied_within(path)
        self._emptied = self._emptied - emptied | {new_path + folder.removeprefix(path) for folder in emptied}
        self._keep_parent(path)

    def no_file(self, path: str) -> Refused:
        if self.is_folder(path):
            return Refused(f"{path} is a directory. Name a file in it.")
        return _missing(path)

    def _files_at(self, path: str) -> list[str]:
        """Return the file at the path, or else all that are below it, to be deleted or moved."""
        if path == TOP:
            raise Refused(f"The {TOP} directory itself cannot be deleted or moved. Name something in it.")
        files = [path] if self.find(path) else [entry.path for entry in self._below(path)]
        if not files and not self._emptied_within(path):
            raise _missing(path)
        return files

    def _check_free(self, path: str) -> None:
        if self.find(path):
            raise Refused(f"{path} already exists. Edit it, delete it first, or choose another path.")
        if self.is_folder(path):
            raise Refused(f"{path} already exists, as a directory. Choose another path.")
        while (path := path.rpartition("/")[0]) != TOP:
            if self.find(path):
                raise Refused(f"{path} is a file, so nothing can go inside it. Choose another path.")

    def _delete_file(self, path: str) -> None:
        # It may have expired, or somebody else may have been quicker.
        with suppress(NotFound):
            self._client.delete_entry(self._store, path, scope=self._scope)

    def _below(self, folder: str, *, with_contents: bool = False, page_size: int | None = None) -> Iterator[Entry]:
        return self._client.list_entries(
            self._store, scope=self._scope, path_prefix=f"{folder}/", with_contents=with_contents, page_size=page_size
        )

    def _emptied_within(self, path: str) -> set[str]:
        return {folder for folder in self._emptied if f"{folder}/".startswith(f"{path}/")}

    def _keep_parent(self, path: str) -> None:
        # A new set, since another thread may be reading the old one.
        self._emptied = self._emptied | {path.rpartition("/")[0]}


def _missing(path: str) -> Refused:
    return Refused(f"The path {path} does not exist. View {TOP} to see what does.")
