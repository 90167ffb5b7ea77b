"""The loopback HTTP server behind a scripted model."""

import json
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Reply = tuple[int, str, bytes]  # status, content type, body
Answer = Callable[[str, dict[str, str], bytes], Reply]


def serve(answer: Answer, port: int = 0) -> tuple[ThreadingHTTPServer, str]:
    """Answer every request with `answer(path, headers, body)`. Returns the server and its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length") or 0))
            headers = {name.lower(): value for name, value in self.headers.items()}
            status, kind, payload = answer(self.path, headers, body)
            with suppress(OSError):  # the caller timed out and left
                self.send_response(status)
                self.send_header("content-type", kind)
                self.send_header("content-length", str(len(payload)))
                self.end_headers()
                self.wfile.write(payload)

        do_GET = do_HEAD = do_POST

        def log_message(self, *_: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    return server, f"http://127.0.0.1:{server.server_port}"


def json_reply(value: Any, status: int = 200) -> Reply:
    return status, "application/json", json.dumps(value).encode()


def error_reply(status: int) -> Reply:
    """An error in a form that all four APIs share."""
    error = {"type": "api_error", "code": status, "message": "scripted failure"}
    return json_reply({"type": "error", "error": error}, status)


def event_stream(events: Iterable[dict[str, Any]]) -> Reply:
    """Server-sent events, each named after its `type`."""
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return 200, "text/event-stream", stream.encode()
