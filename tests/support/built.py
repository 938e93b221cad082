"""Running what `sam build` makes, under AWS's own runtime client and a Runtime API on loopback."""

import json
import os
import platform
import queue
import shutil
import subprocess
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.processes import OFFLINE_ENVIRONMENT, ROOT, running
from tests.support.template import Template

SAM = shutil.which("sam", path=f"{ROOT / '.tools/sam/bin'}{os.pathsep}{os.environ['PATH']}")
ARCHITECTURE = "x86_64" if platform.machine() == "x86_64" else "arm64"
_TOOLS = os.environ | OFFLINE_ENVIRONMENT | {"PATH": f"{ROOT / '.tools/bin'}{os.pathsep}{os.environ['PATH']}"}


def why_not_buildable():
    if platform.system() != "Linux":
        return "the built functions run only on Linux"
    if SAM is None:
        return "building the functions needs sam: `make tools` installs it"
    if subprocess.run("python3.13 -m pip --version", shell=True, env=_TOOLS, capture_output=True).returncode:
        return "building the functions needs python3.13 on PATH"
    return None


def _run(*command, cwd=ROOT):
    environment = _TOOLS | {"ARCHITECTURE": ARCHITECTURE}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def sam_build(project, folder):
    _run(SAM, "build", "--build-dir", folder, "--parameter-overrides", f"Architecture={ARCHITECTURE}", cwd=project)


class Build:
    """Memhold's functions and layers, and the runtime client, in `folder`."""

    def __init__(self, folder):
        self.folder = folder
        sam_build(ROOT, folder / "built")
        self._python = _run("python3.13", "-c", "import sys; print(sys.executable)")
        pins = ["--constraint", ROOT / "requirements/dev.txt"]
        _run(self._python, "-m", "pip", "install", "--target", folder / "runtime", *pins, "awslambdaric")

    def start(self, name, environment):
        """Run one of the template's functions, with its layers, and its variables under those given."""
        function, built = Template().functions[name], self.folder / "built"
        layers = [built / layer / "python" for layer in function["Layers"]]
        return self.start_code(built / function["Id"], layers, function["Environment"]["Variables"] | environment)

    @contextmanager
    def start_code(self, code, layers, environment):
        log = self.folder / f"{code.name}-{time.monotonic_ns()}.log"
        with _RuntimeApi() as api:
            threading.Thread(target=api.serve_forever, args=[0.01], daemon=True).start()
            runtime = {
                "AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{api.server_port}",
                "AWS_EXECUTION_ENV": "AWS_Lambda_python3.13",
                "AWS_LAMBDA_FUNCTION_NAME": code.name,
                "LAMBDA_TASK_ROOT": str(code),
                "PYTHONPATH": os.pathsep.join(map(str, [code, *layers, self.folder / "runtime"])),
                "LANG": "C.UTF-8",
            }
            # -S hides this Python's own packages, and -B stands for Lambda's read-only disk.
            command = [self._python, "-S", "-B", "-m", "awslambdaric", "app.handler"]
            try:
                with running(command, OFFLINE_ENVIRONMENT | runtime | environment, log) as process:
                    yield Function(api, process, log)
            finally:
                api.events.put(None)
                api.shutdown()


class Function:
    def __init__(self, api, process, log):
        self._api = api
        self._process = process
        self.log = log
        self.reply_bytes = 0

    def invoke(self, event):
        self._api.events.put(json.dumps(event).encode())
        for _ in range(240):
            with suppress(queue.Empty):
                path, body = self._api.replies.get(timeout=0.5)
                assert path.endswith("/response"), body.decode() + self.log.read_text()
                self.reply_bytes = len(body)
                return json.loads(body)
            assert self._process.poll() is None, self.log.read_text()
        raise AssertionError("the function never answered")

    def cpu_seconds(self):
        """All threads' CPU time since the process began. This is Linux's clock id for another process."""
        return time.clock_gettime((~self._process.pid << 3) | 2)


class _RuntimeApi(ThreadingHTTPServer):
    """https://docs.aws.amazon.com/lambda/latest/dg/runtimes-api.html"""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RuntimeRequest)
        self.events, self.replies = queue.Queue(), queue.Queue()


class _RuntimeRequest(BaseHTTPRequestHandler):
    def do_GET(self):
        if event := self.server.events.get():
            headers = {
                "Lambda-Runtime-Aws-Request-Id": uuid.uuid4(),
                "Lambda-Runtime-Deadline-Ms": int(time.time() + 300) * 1000,
                "Content-Type": "application/json",
            }
            self._send(200, event, headers)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self._send(202, b"{}", {})
        self.server.replies.put((self.path, body))

    def _send(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
