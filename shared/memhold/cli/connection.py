"""For the commands that talk to a server: finding it, and turning a failure into one line and an exit code."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TYPE_CHECKING, NoReturn

import typer

from memhold import errors
from memhold.cli.home import last_server, read_token
from memhold.cli.terminal import one_line
from memhold.runtime.startup import starting_up
from memhold.settings import BadSettings

if TYPE_CHECKING:
    from memhold.client import MemoryClient

DEFAULT_URL = "http://127.0.0.1:8787"


class ExitCode(IntEnum):
    FAILED = 1
    # Typer's own code for a bad command line.
    BAD_INPUT = 2
    UNAVAILABLE = 3
    NOT_ALLOWED = 4
    NOT_FOUND = 5
    CONFLICT = 6


_EXIT_CODES: dict[type[Exception], ExitCode] = {
    errors.InvalidParameter: ExitCode.BAD_INPUT,
    errors.TemporarilyUnavailable: ExitCode.UNAVAILABLE,
    errors.ResourceExhausted: ExitCode.UNAVAILABLE,
    errors.Unauthenticated: ExitCode.NOT_ALLOWED,
    errors.PermissionDenied: ExitCode.NOT_ALLOWED,
    errors.NotFound: ExitCode.NOT_FOUND,
    errors.AlreadyExists: ExitCode.CONFLICT,
    errors.Aborted: ExitCode.CONFLICT,
}


def fail(message: str, code: ExitCode = ExitCode.FAILED) -> NoReturn:
    typer.echo(f"memhold: {one_line(message)}", err=True)
    raise typer.Exit(code) from None


@contextmanager
def reported_failures() -> Iterator[None]:
    """End the command with one line if a call, a setting or a file fails."""
    try:
        yield
    except BrokenPipeError:
        # The reader has seen enough, as `head` does. Typer ends quietly.
        raise
    except (errors.MemholdError, BadSettings, OSError) as error:
        fail(str(error), next((code for kind, code in _EXIT_CODES.items() if isinstance(error, kind)), ExitCode.FAILED))


@contextmanager
def connect() -> Iterator["MemoryClient"]:
    """Open a client on the server that the environment names, or else on this machine's. Failures are reported."""
    with starting_up():
        from memhold.client import MemoryClient, ServerUnreachable

    with reported_failures():
        url, token, source = _find_server()
        try:
            client = MemoryClient(url, token)
        except errors.InvalidParameter as error:
            setting = "MEMHOLD_URL" if error.param == "url" else source
            fail(setting + error.message.removeprefix(str(error.param)), ExitCode.BAD_INPUT)
        with client:
            try:
                yield client
            except ServerUnreachable as error:
                fail(f"{error}; start `memhold serve`, or set MEMHOLD_URL", ExitCode.UNAVAILABLE)
            except errors.Unauthenticated as error:
                fail(f"{client.url} refused the token in {source}: {error}", ExitCode.NOT_ALLOWED)


def _find_server() -> tuple[str, str, str]:
    """Return the URL, the token, and where the token came from."""
    named, token = variable("MEMHOLD_URL"), variable("MEMHOLD_TOKEN")
    if named and token:
        return named, token, "MEMHOLD_TOKEN"
    saved = last_server()
    url = (named or (saved.url if saved else DEFAULT_URL)).rstrip("/")
    if token:
        return url, token, "MEMHOLD_TOKEN"
    # An admin token that was not meant for this URL is never sent to it.
    if (admin_token := os.environ.get("MEMHOLD_ADMIN_TOKEN", "").strip()) and (not named or url == DEFAULT_URL):
        # A server that is given this token saves nothing, so a saved URL is another server's.
        return DEFAULT_URL, admin_token, "MEMHOLD_ADMIN_TOKEN"
    if saved and url == saved.url:
        return url, read_token(saved.token_file), str(saved.token_file)
    advice = "set MEMHOLD_TOKEN" if named else "start `memhold serve`, or set MEMHOLD_URL and MEMHOLD_TOKEN"
    raise errors.Unauthenticated(f"there is no token for {'MEMHOLD_URL' if named else url}; {advice}")


def variable(name: str) -> str | None:
    """Read a setting from the environment, and refuse an empty one."""
    value = os.environ.get(name)
    if value is not None and not value.strip():
        # A script whose variable came out empty must not go on as the admin of the local server.
        raise errors.InvalidParameter(name, "is set but empty; give it a value, or unset it")
    return value and value.strip()
