"""Sends an `http` hook's request."""

import ipaddress
import socket
from base64 import b64encode
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import NamedTuple
from urllib.parse import SplitResult, quote, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from workbench.engine.jobs import Request, Result, StopFlag
from workbench.handlers.waiting import CUT, Clock, in_thread
from workbench.limits import OUTPUT_BYTES


class Route(NamedTuple):
    """A connection that is not open yet, what to ask it for, and the headers that the way there needs."""

    connection: HTTPConnection
    target: str
    headers: dict[str, str]


def post(job: Request, stop: StopFlag) -> Result:
    """POST within one timeout for the whole exchange. A redirect is a reply like any other."""
    clock = Clock(job.timeout, stop)
    try:
        way = route(job.url)
    except (ValueError, HTTPException) as error:
        return clock.failure(f"{job.url!r} is not a usable URL: {error}.")
    opened: list[socket.socket] = []
    try:
        return in_thread(lambda: _exchange(job, way, clock, opened), clock)
    finally:
        for connected in opened:
            with suppress(OSError):
                connected.shutdown(socket.SHUT_RDWR)


def route(url: str) -> Route:
    """Straight to the host, or through the environment's proxy."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must start with http:// or https:// and a host")
    kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    host, port = parts.hostname, parts.port or kind.default_port
    target = quote(
        (parts.path or "/") + (f"?{parts.query}" if parts.query else ""), "%/:=&?~+!$,;'@()*[]"
    )
    headers = _login("authorization", parts)
    address = None if _is_loopback(host) or proxy_bypass(host) else getproxies().get(parts.scheme)
    if not address:
        return Route(kind(host, port), target, headers)
    proxy = urlsplit(address if "://" in address else f"http://{address}")
    connection = kind(proxy.hostname or "", proxy.port or HTTPConnection.default_port)
    if kind is HTTPSConnection:
        connection.set_tunnel(host, port, _login("proxy-authorization", proxy))
        return Route(connection, target, headers)
    origin = parts.netloc.rpartition("@")[2]
    return Route(
        connection, f"http://{origin}{target}", headers | _login("proxy-authorization", proxy)
    )


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _login(header: str, url: SplitResult) -> dict[str, str]:
    if url.username is None:
        return {}
    login = unquote(f"{url.username}:{url.password or ''}")
    return {header: f"Basic {b64encode(login.encode()).decode()}"}


def _exchange(job: Request, way: Route, clock: Clock, opened: list[socket.socket]) -> Result:
    given = {"content-type": "application/json", **way.headers, **job.headers}
    headers = {name.lower(): _header(value) for name, value in given.items()}
    try:
        with closing(way.connection) as connection:
            connection.connect()
            opened.append(connection.sock)
            if interruption := clock.interruption():
                return interruption
            connection.request("POST", way.target, job.stdin.encode(errors="replace"), headers)
            with connection.getresponse() as reply:
                body = reply.read(OUTPUT_BYTES + 1)
    except (OSError, ValueError, HTTPException) as error:
        return clock.failure(f"The request failed: {error}.")
    text = body[:OUTPUT_BYTES].decode(errors="replace")
    return Result("finished", reply.status, text, detail=CUT if len(body) > OUTPUT_BYTES else "")


def _header(value: str) -> bytes:
    """A value that cannot start another header."""
    return value.encode(errors="replace").translate(None, b"\r\n\0").strip()
