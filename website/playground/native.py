"""The page's Python side on this machine, for what a build works out in advance.

It is only for our own examples: unlike in the browser, their hooks are not isolated here.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

from website.playground.browser.host import BrowserHost, Order
from website.playground.browser.service import Service
from website.playground.browser.work import Supposed, Work
from workbench.engine.jobs import Command, Job
from workbench.engine.settings import Hook

ROOT_IN_THE_BROWSER = "/try"

_RUN_A_HOOK = """
import json, sys
from os import _exit
sys.path.append(sys.argv[1])
from website.playground.browser import hook
with open(sys.argv[2]) as order, open(sys.argv[3], "w", buffering=1) as news:
    def tell(kind, text):
        print(json.dumps([kind, text]), file=news)
        if kind == "overslept":
            _exit(0)
    tell("done", hook.run(order.read(), tell))
"""


def run_python(order: Order) -> dict[str, Any]:
    """What `page/hook-frame.ts` does, with a process in place of a worker."""
    with tempfile.TemporaryDirectory() as folder:
        order_file, news_file = Path(folder, "order"), Path(folder, "news")
        order_file.write_text(json.dumps(order))
        news_file.touch()
        package = Path(__file__).parents[2]
        argv = [sys.executable, "-I", "-S", "-c", _RUN_A_HOOK, package, order_file, news_file]
        reply: dict[str, Any] = {"status": "timed out", "stdout": "", "stderr": ""}
        started = time.monotonic()
        try:
            done = subprocess.run(
                list(map(str, argv)),
                input=order["stdin"],
                capture_output=True,
                encoding="utf-8",
                timeout=order["seconds"],
                check=True,
            )
            reply = {"status": "finished", "stdout": done.stdout, "stderr": done.stderr}
        except subprocess.TimeoutExpired:
            pass
        reply["duration"] = time.monotonic() - started
        news = dict(map(json.loads, reversed(news_file.read_text().splitlines())))
    reply |= json.loads(news.get("done", "{}"))
    flags = {kind: kind in news for kind in ("child", "overslept")}
    return reply | {"needs": news.get("needs", ""), **flags}


@contextmanager
def _root() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder).resolve()


def _as_in_the_browser(text: str, root: Path) -> str:
    # Claude Code names a transcript's folder after the project's path, with dashes.
    dashed = re.sub(r"[^A-Za-z0-9]", "-", str(root))
    return text.replace(str(root), ROOT_IN_THE_BROWSER).replace(dashed, "-try")


def respond(ask: str, work: Work) -> dict[str, Any]:
    """The reply that the page would get."""
    request = json.dumps({"ask": ask, "work": work.to_dict()})
    with _root() as root:
        text = Service(BrowserHost([root], run_python)).respond(request)
    reply: dict[str, Any] = json.loads(_as_in_the_browser(text, root))
    return reply


class _Recorder(BrowserHost):
    """Answers in the reader's place, with what a command really does."""

    def answer_for(self, hook: Hook, nth: int, job: Job) -> Supposed | None:
        if not isinstance(job, Command):
            return None
        answer = Supposed(hook.event, hook.action, nth=nth)
        try:
            done = subprocess.run(
                job.argv,
                input=job.stdin,
                cwd=job.cwd,
                env=job.env | {"PATH": os.environ["PATH"]},
                capture_output=True,
                encoding="utf-8",
                timeout=job.timeout,
            )
        except subprocess.TimeoutExpired:
            return replace(answer, ending="hang")
        printed = done.stdout, done.stderr
        stdout, stderr = (_as_in_the_browser(text, self.project.parent) for text in printed)
        return replace(answer, code=done.returncode, stdout=stdout, stderr=stderr)


def with_real_answers(work: Work) -> Work:
    """The same work, in which each shell hook is supposed to do what it does on this machine."""
    with _root() as root:
        rows = Service(_Recorder([root], run_python)).fire(work)["rows"]
    runs: dict[tuple[str, str, str], list[Supposed]] = {}
    for row in rows:
        for question in filter(itemgetter("supposed"), row["questions"]):
            answer = Supposed(**question["supposed"] | {"step": row["key"]})
            runs.setdefault((row["key"], answer.event, answer.action), []).append(answer)
    supposed: list[Supposed] = []
    for answers in runs.values():
        for_every_run = {replace(each, nth=None) for each in answers}
        supposed += for_every_run if len(for_every_run) == 1 else answers
    return replace(work, supposed=supposed)
