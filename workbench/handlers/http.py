"""Sends an `http` hook's request."""

import ipaddress
import socket
from base64 import b64encode
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import NamedTuple
from urllib.parse import SplitResult, quote, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from workbench import shortages
from workbench.engine.jobs import Request, Result, StopFlag
from workbench.handlers.clock import OUTPUT_CUT, Clock, in_thread
from workbench.limits import OUTPUT_BYTES

_URL_PUNCTUATION = "%/:=&?~+!$,;'@()*[]"  # is not percent-encoded


class Route(NamedTuple):
    """A connection that is not open yet, the request target, and the authorization headers."""

    connection: HTTPConnection
    target: str
    headers: dict[str, str]


def post(job: Request, stop: StopFlag) -> Result:
    """POST within one timeout for the whole exchange. A redirect is a reply like any other."""
    clock = Clock(job.timeout, stop)
    try:
        url_route = route(job.url)
    except (ValueError, HTTPException) as error:
        return clock.failure(f"{job.url!r} is not a usable URL: {error}.")
    opened: list[socket.socket] = []
    try:
        return in_thread(lambda: _exchange(job, url_route, clock, opened), clock)
    finally:
        # After a timeout the thread may still wait for the server. This wakes it.
        for connected in opened:
            with suppress(OSError):
                connected.shutdown(socket.SHUT_RDWR)


def route(url: str) -> Route:
    """Straight to the host, or through the environment's proxy."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must start with http:// or https:// and a host")
    connection_class = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    host = parts.hostname
    port = parts.port or connection_class.default_port
    target = parts.path or "/"
    if parts.query:
        target += f"?{parts.query}"
    target = quote(target, safe=_URL_PUNCTUATION)
    headers = _basic_auth("authorization", parts)

    proxy = _proxy_for(parts.scheme, host)
    if proxy is None:
        return Route(connection_class(host, port), target, headers)
    connection = connection_class(proxy.hostname or "", proxy.port or HTTPConnection.default_port)
    proxy_headers = _basic_auth("proxy-authorization", proxy)
    if parts.scheme == "https":
        connection.set_tunnel(host, port, proxy_headers)
        return Route(connection, target, headers)
    origin = parts.netloc.rpartition("@")[2]  # without the user and the password
    return Route(connection, f"http://{origin}{target}", headers | proxy_headers)


def _proxy_for(scheme: str, host: str) -> SplitResult | None:
    if _is_loopback(host) or proxy_bypass(host):
        return None
    address = getproxies().get(scheme)
    if not address:
        return None
    if "://" not in address:
        address = f"http://{address}"
    return urlsplit(address)


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _basic_auth(header: str, url: SplitResult) -> dict[str, str]:
    if url.username is None:
        return {}
    login = unquote(f"{url.username}:{url.password or ''}")
    return {header: f"Basic {b64encode(login.encode()).decode()}"}


def _exchange(job: Request, url_route: Route, clock: Clock, opened: list[socket.socket]) -> Result:
    given = {"content-type": "application/json", **url_route.headers, **job.headers}
    headers = {name.lower(): _header_value(value) for name, value in given.items()}
    try:
        with closing(url_route.connection) as connection:
            connection.connect()
            opened.append(connection.sock)
            if interruption := clock.interruption():
                return interruption
            connection.request(
                "POST", url_route.target, job.stdin.encode(errors="replace"), headers
            )
            with connection.getresponse() as reply:
                body = reply.read(OUTPUT_BYTES + 1)
    except (OSError, ValueError, HTTPException) as error:
        if shortages.is_one(error):
            raise  # in the caller's thread, it ends the run
        return clock.failure(f"The request failed: {error}.")
    result = Result("finished", reply.status, body[:OUTPUT_BYTES].decode(errors="replace"))
    if len(body) > OUTPUT_BYTES:
        return result._replace(detail=OUTPUT_CUT)
    return result


def _header_value(value: str) -> bytes:
    """A value that cannot start another header."""
    return value.encode(errors="replace").translate(None, b"\r\n\0").strip()
