"""Claude's memory tool, stored in Memhold. Its rules and its successful replies are those of the SDK's own tool."""

from collections import Counter
from collections.abc import Iterable

from anthropic.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool
from anthropic.types import beta
from pydantic import TypeAdapter

from memhold.client import MemoryClient
from memhold.entries.paths import check_path
from memhold.errors import MemholdError
from memhold.integrations.files import TOP, Files, Refused
from memhold.wire.validation import validate

_COMMANDS: dict[str, type[beta.BetaMemoryTool20250818Command]] = {
    "view": beta.BetaMemoryTool20250818ViewCommand,
    "create": beta.BetaMemoryTool20250818CreateCommand,
    "str_replace": beta.BetaMemoryTool20250818StrReplaceCommand,
    "insert": beta.BetaMemoryTool20250818InsertCommand,
    "delete": beta.BetaMemoryTool20250818DeleteCommand,
    "rename": beta.BetaMemoryTool20250818RenameCommand,
}
_FOLDER_DEPTH = 2
_SNIPPET_MARGIN = 2


class MemoryTool(BetaAbstractMemoryTool):
    """One user's memory files. `scope` may be left out where the token or `client.bind` supplies it."""

    def __init__(
        self,
        client: MemoryClient,
        *,
        store: str,
        scope: str | None = None,
        cache_control: beta.BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        if not isinstance(client, MemoryClient):
            raise TypeError("MemoryTool needs a MemoryClient, which blocks")
        super().__init__(cache_control=cache_control)
        self._files = Files(client, store, scope)

    def call(self, input: object) -> str:
        # The SDK leaves the model's input unchecked, and a `create` without its text would save an empty file.
        kind = _COMMANDS.get(str(input.get("command"))) if isinstance(input, dict) else None
        if kind is None:
            raise ToolError(f"command must be one of {', '.join(_COMMANDS)}")
        try:
            command = validate(TypeAdapter(kind), input)
        except MemholdError as error:
            raise ToolError(str(error)) from None
        return self.execute(command)

    def execute(self, command: beta.BetaMemoryTool20250818Command) -> str:
        try:
            return str(super().execute(command))
        except (Refused, MemholdError) as error:
            raise ToolError(str(error)) from error

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        path = _resolve(command.path)
        if entry := self._files.find(path):
            first, last = command.view_range if len(command.view_range or ()) == 2 and command.view_range else (1, -1)
            lines = _numbered(entry.contents or "", max(first - 1, 0), None if last == -1 else last)
            return f"Here's the content of {command.path} with line numbers:\n{lines}"
        if not (sizes := list(self._files.sizes(path))):
            raise self._files.no_file(path)
        heading = f"Here're the files and directories up to 2 levels deep in {command.path}, excluding hidden items:"
        total = f"{_size(sum(size for _, size in sizes))}\t{command.path}"
        return "\n".join([heading, total, *_folder_lines(path, sizes)])

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        self._files.create(_resolve(command.path), command.file_text)
        return f"File created successfully at: {command.path}"

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        def replace(text: str) -> str:
            if (matches := text.count(command.old_str)) != 1:
                advice = "Add the text around it." if matches else "View the file, and copy the text exactly."
                raise Refused(f"Nothing was replaced: old_str occurs {matches} times in the file, not once. {advice}")
            return text.replace(command.old_str, command.new_str)

        before, after = self._files.edit(_resolve(command.path), replace)
        line = before.count("\n", 0, before.index(command.old_str))
        snippet = _numbered(after, max(line - _SNIPPET_MARGIN, 0), line + _SNIPPET_MARGIN + 1)
        return (
            f"The memory file has been edited. Here is the snippet showing the change (with line numbers):\n{snippet}"
        )

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        # Not the entry route's insert: this one trims the new text's last line ends, and ends the file with one.
        def insert(text: str) -> str:
            lines, at = text.removesuffix("\n").split("\n") if text else [], command.insert_line
            if not 0 <= at <= len(lines):
                raise Refused(f"insert_line must be from 0 to {len(lines)}, the number of lines in the file.")
            joined = "\n".join([*lines[:at], command.insert_text.rstrip("\n"), *lines[at:]])
            return joined.removesuffix("\n") + "\n"

        self._files.edit(_resolve(command.path), insert)
        return f"The file {command.path} has been edited."

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        self._files.delete(_resolve(command.path))
        return f"Successfully deleted {command.path}"

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        self._files.move(_resolve(command.old_path), _resolve(command.new_path))
        return f"Successfully renamed {command.old_path} to {command.new_path}"

    def clear_all_memory(self) -> str:
        """Delete every entry of the scope. The model has no command for this."""
        self._files.clear()
        return "All memory cleared"


def _resolve(path: str) -> str:
    """Return the one spelling of a path, without `.`, `..` or spare slashes."""
    outside = Refused(f"A path must start with {TOP} and stay inside it.")
    if not path.startswith(TOP):
        raise outside
    names: list[str] = []
    for name in path.removeprefix(TOP).split("/"):
        if name == "..":
            if not names:
                raise outside
            names.pop()
        elif name not in ("", "."):
            names.append(name)
    try:
        return check_path("/".join([TOP, *names])) if names else TOP
    except UnicodeEncodeError:
        raise Refused("A path must be valid Unicode.") from None
    except ValueError as error:
        raise Refused(f"A path {error}.") from None


def _numbered(text: str, start: int, stop: int | None) -> str:
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(text.split("\n")[start:stop], start + 1))


def _folder_lines(folder: str, sizes: Iterable[tuple[str, int]]) -> list[str]:
    """List what is near the top of a folder, each folder with the bytes of all that is below it."""
    totals: Counter[tuple[str, ...]] = Counter()
    for path, size in sizes:
        names = path.removeprefix(f"{folder}/").split("/")
        for depth, name in enumerate(names[:_FOLDER_DEPTH], 1):
            if not name or name.startswith("."):
                break
            # An empty last name makes a folder's slash, and sorts it just before what it holds.
            totals[(*names[:depth], "") if depth < len(names) else tuple(names)] += size
    return [f"{_size(size)}\t{'/'.join([folder, *names])}" for names, size in sorted(totals.items())]


def _size(count: float) -> str:
    for unit in "BKMG":
        if count < 1024 or unit == "G":
            break
        count /= 1024
    return f"{count:.{0 if count == int(count) else 1}f}{unit}"
