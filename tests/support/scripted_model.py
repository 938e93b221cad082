"""A model on loopback that gives scripted turns, through OpenAI's Responses API and Anthropic's Messages API."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace


def _as_openai(turn, number):
    if isinstance(turn, str):
        parts = [{"type": "output_text", "text": turn, "annotations": []}]
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": parts}
    else:
        item = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}"}
        item |= {"name": turn[0], "arguments": json.dumps(turn[1])}
    output = [item | {"status": "completed"}]
    return {"id": f"resp_{number}", "object": "response", "status": "completed", "model": "scripted", "output": output}


def _as_anthropic(turn, number):
    if isinstance(turn, str):
        block, reason = {"type": "text", "text": turn}, "end_turn"
    else:
        block, reason = {"type": "tool_use", "id": f"toolu_{number}", "name": turn[0], "input": turn[1]}, "tool_use"
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": [block]}
    return message | {"stop_reason": reason, "usage": {"input_tokens": 1, "output_tokens": 1}}


@contextmanager
def scripted_model(*turns):
    """A turn is a text, or a tool's name and arguments. Yield the `requests` so far, and the SDKs' `environment`."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            number = len(requests)
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            body = json.dumps((_as_anthropic if "/messages" in self.path else _as_openai)(turns[number], number))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        environment = {
            "OPENAI_BASE_URL": url,
            "ANTHROPIC_BASE_URL": url,
            "OPENAI_API_KEY": "x",
            "ANTHROPIC_API_KEY": "x",
        }
        try:
            yield SimpleNamespace(requests=requests, environment=environment)
        finally:
            server.shutdown()
    assert len(requests) == len(turns), "the model was not asked for every turn"
