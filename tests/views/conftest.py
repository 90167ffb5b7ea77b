import json
from html.parser import HTMLParser

import pytest

from workbench import Workbench


class Parsed(HTMLParser):
    """An output's tags, its attributes, and its words as they read without the stylesheet."""

    def __init__(self, markup):
        super().__init__()
        self.tags = set()
        self.attributes = set()
        self.open = []
        self.words = ""
        self.feed(markup)
        assert self.open == []
        self.words = " ".join(self.words.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}
        if tag not in ("br", "hr"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag
        if tag in ("div", "pre", "summary", "li"):
            self.words += " "

    def handle_data(self, data):
        if self.open[-1:] != ["style"]:
            self.words += data


@pytest.fixture(scope="session")
def parsed():
    return Parsed


@pytest.fixture(scope="session")
def both():
    """A result's text and the words of its picture, each on one line."""
    return lambda result: (" ".join(str(result).split()), Parsed(result._repr_html_()).words)


@pytest.fixture
def bench():
    with Workbench() as bench:
        yield bench


@pytest.fixture
def answering():
    """A command that answers an event with these fields."""

    def command(event="PreToolUse", **fields):
        return f"echo '{json.dumps({'hookSpecificOutput': {'hookEventName': event, **fields}})}'"

    return command
