"""Sends an `http` hook's request."""

import socket
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import quote, urlsplit

from workbench.engine.jobs import Request, Result, Stop
from workbench.handlers.waiting import CUT, Clock, in_thread
from workbench.limits import OUTPUT_BYTES


def post(job: Request, stop: Stop) -> Result:
    """POST within one timeout for the whole exchange. A redirect is a reply like any other."""
    clock = Clock(job.timeout, stop)
    try:
        connection, target = _route(job.url)
    except (ValueError, HTTPException) as error:
        return clock.failure(f"{job.url!r} is not a usable URL: {error}.")
    try:
        return in_thread(lambda: _exchange(connection, target, job, clock), clock)
    finally:
        with suppress(OSError, AttributeError):
            connection.sock.shutdown(socket.SHUT_RDWR)


def _route(url: str) -> tuple[HTTPConnection, str]:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must start with http:// or https:// and a host")
    kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    target = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), "%/:=&?~+!$,;'@()*[]")
    return kind(parts.hostname, parts.port or kind.default_port), target


def _exchange(connection: HTTPConnection, target: str, job: Request, clock: Clock) -> Result:
    headers = {"content-type": b"application/json"}
    headers |= {name.lower(): _header(value) for name, value in job.headers.items()}
    try:
        connection.request("POST", target, job.stdin.encode(errors="replace"), headers)
        with connection.getresponse() as reply:
            body = reply.read(OUTPUT_BYTES + 1)
    except (OSError, ValueError, HTTPException) as error:
        return clock.failure(f"The request to {job.url} failed: {error}.")
    finally:
        connection.close()
    text = body[:OUTPUT_BYTES].decode(errors="replace")
    return Result("finished", reply.status, text, detail=CUT if len(body) > OUTPUT_BYTES else "")


def _header(value: str) -> bytes:
    """A value that cannot start another header."""
    return value.encode(errors="replace").translate(None, b"\r\n\0").strip()
