import socket
import threading

import pytest

from workbench.engine.jobs import Request
from workbench.handlers.http import route


@pytest.fixture
def post(host):
    def send(url, headers=None, timeout=20):
        return host.run(Request(url, '{"a": "é"}', headers or {}, timeout), threading.Event())

    return send


def test_posts_json_and_keeps_the_reply(post, endpoint, monkeypatch):
    monkeypatch.setenv("http_proxy", endpoint.url)
    assert post(f"{endpoint.url}/a b?c=é")[:3] == ("finished", 200, '{"a": "é"}')
    [(path, headers, _)] = endpoint.requests
    assert (path, headers["content-type"]) == ("/a%20b?c=%C3%A9", "application/json")


@pytest.mark.parametrize(("path", "status"), [("/moved", 307), ("/broken", 500)])
def test_other_statuses_are_replies(post, endpoint, path, status):
    assert post(endpoint.url + path)[:2] == ("finished", status)
    assert len(endpoint.requests) == 1


def test_header_values_stay_text(post, endpoint):
    post(endpoint.url, {"X-A": "one\r\nX-B: two"})
    [(_, headers, _)] = endpoint.requests
    assert (headers["x-a"], headers["x-b"]) == ("oneX-B: two", None)
    assert post(endpoint.url, {"X-A\n": "one"}).status == "could not start"


def test_timeout_covers_the_whole_exchange(post, endpoint):
    assert post(f"{endpoint.url}/drip", timeout=0.2).status == "timed out"


def test_body_is_cut(post, endpoint, monkeypatch):
    monkeypatch.setattr("workbench.handlers.http.OUTPUT_BYTES", 4)
    result = post(endpoint.url)
    assert result.stdout == '{"a"'
    assert "cut" in result.detail


@pytest.mark.parametrize(
    "url", ["", "file:///nothing", "http://", "http://127.0.0.1:x", "http://[", "http://a b"]
)
def test_unusable_url(post, url):
    result = post(url)
    assert result.status == "could not start"
    assert "not a usable URL" in result.detail


def test_nobody_listens(post):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert post(f"http://127.0.0.1:{unused.getsockname()[1]}", timeout=2).exit_code is None


def test_only_other_hosts_go_through_the_proxy(monkeypatch):
    monkeypatch.setenv("http_proxy", "a:b@proxy.invalid:81")
    monkeypatch.setenv("https_proxy", "http://proxy.invalid:82")
    monkeypatch.setenv("no_proxy", "inside.invalid")
    urls = [
        "http://a.invalid",
        "https://a.invalid",
        "http://inside.invalid",
        "http://localhost",
        "https://[::1]",
    ]
    routes = [route(url) for url in urls]
    assert [each.connection.port for each in routes] == [81, 82, 80, 80, 443]
    assert routes[0][1:] == ("http://a.invalid/", {"proxy-authorization": "Basic YTpi"})
