"""Running `memhold`: in this process, or as a process of its own on a terminal."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

from typer.testing import CliRunner

from memhold.cli.main import app


class Command:
    """`memhold` with these environment variables."""

    def __init__(self, **environment):
        self.environment = environment

    def __call__(self, *arguments, input=None, exit_code=0):
        result = CliRunner().invoke(app, arguments, input=input, env=self.environment, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def failure(self, *arguments, exit_code, **options):
        """Check that the command fails with one line and no output, and return the line."""
        result = self(*arguments, exit_code=exit_code, **options)
        assert result.stdout == ""
        (line,) = result.stderr.splitlines()
        return line

    def on_terminal(self, *arguments, columns=80):
        """Return all that reaches the screen."""
        screen, terminal = pty.openpty()
        environment = os.environ | self.environment | {"COLUMNS": str(columns), "TERM": "xterm", "PYTHONUTF8": "1"}
        command = [sys.executable, "-m", "memhold", *arguments]
        with subprocess.Popen(command, env=environment, stdin=terminal, stdout=terminal, stderr=terminal) as process:
            os.close(terminal)
            shown = b""
            # Linux ends a terminal's output with an error.
            with os.fdopen(screen, "rb", buffering=0) as reader, suppress(OSError):
                while more := reader.read(65536):
                    shown += more
        assert process.returncode == 0, shown
        return shown.decode().replace("\r\n", "\n")
