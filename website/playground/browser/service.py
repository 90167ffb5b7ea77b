"""Answers the page's requests. `page/protocol.ts` describes them, and the replies."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from website.playground.browser.host import BrowserHost, BrowserWorkspace
from website.playground.browser.questions import question
from website.playground.browser.trees import read_tree
from website.playground.browser.work import Row, Work, name_of
from workbench import firing
from workbench.analysis.check import check
from workbench.engine.edits import Edit
from workbench.engine.findings import Finding
from workbench.engine.trace import Timeline, Trace
from workbench.errors import WorkbenchError
from workbench.findings.hook_context import HookContext
from workbench.findings.review import review_of
from workbench.views import kit, plain, summary
from workbench.workspace import Workspace
from workbench.workspace.dry_run import NO_HOME

Json = dict[str, Any]


class Service:
    """Each request brings the whole work, so nothing is kept from one to the next."""

    def __init__(self, host: BrowserHost) -> None:
        self._host = host
        self._root = host.project.parent

    def respond(self, request_text: str) -> str:
        request = json.loads(request_text)
        work = Work.from_dict(request["work"])
        try:
            match request["ask"]:
                case "check":
                    reply = self.check(work)
                case "fire":
                    reply = self.fire(work, request.get("draw", True))
                case "pack":
                    reply = self.add_pack(work, request["name"])
                case _:
                    reply = {"scenario": work.scenario()}
        except WorkbenchError as error:
            reply = {"error": str(error)}
        return json.dumps(reply, default=str)

    def _open(self, work: Work) -> Workspace:
        self._host.lay_out(work.tree(self._root))
        return BrowserWorkspace(work.bench_state(self._root), self._host)

    def check(self, work: Work) -> Json:
        loaded = self._open(work).load()
        result = check(loaded)
        contexts = review_of(loaded).contexts
        scripts = [
            {"event": hook.event, "action": hook.action, "file": context.label(piece.path)}
            for hook, context in contexts.items()
            for piece in context.facts.pieces
            if piece.path
        ]
        return {
            "findings": self._findings(result.findings),
            "mode": result.mode,
            "hooks": len(result.hooks),
            "rules": len(result.rules),
            "scripts": scripts,
            "missing": sorted({name for each in contexts.values() for name in self._missing(each)}),
            "atHome": work.at_home(None),
        }

    def _missing(self, context: HookContext) -> Iterator[str]:
        """The scripts that a hook names, and that the reader has yet to add."""
        paths = [each.path for each in context.facts.obstacles if each.kind == "missing"]
        paths += [each.path for each in context.facts.unread if each.path and each.why == "outside"]
        for path in paths:
            if path.is_relative_to(NO_HOME):
                yield f"~/{path.relative_to(NO_HOME)}"
            elif path.is_relative_to(self._host.project) or path.is_relative_to(self._host.home):
                yield name_of(path, self._root)

    def fire(self, work: Work, draw: bool = True) -> Json:
        workspace = self._open(work)
        rows = work.rows()
        if rows and not workspace.runtime.imitated:
            raise WorkbenchError(
                f"{workspace.runtime.title} runs on its own SDK, which this page does not have. "
                f"Download the files, and run `{work.at_home(rows[0])}`."
            )
        return {"rows": [self._fire_row(workspace, work, row, draw) for row in rows]}

    def _fire_row(self, workspace: Workspace, work: Work, row: Row, draw: bool) -> Json:
        self._host.lay_out(work.tree(self._root))  # so that no row changes what the next one meets
        self._host.begin([each for each in work.supposed if each.step in (None, row.key)])
        contexts = review_of(workspace.load()).contexts
        result: Trace | Timeline
        if row.is_conversation:
            result = firing.run(workspace, row.steps)
        else:
            result = firing.fire(workspace, row.steps[0])
        headline = summary.headline(result)
        calls = result.calls if isinstance(result, Timeline) else [result]
        return {
            "key": row.key,
            "verdict": result.verdict,
            "headline": headline.words,
            "tone": headline.tone,
            "why": plain.line(calls[0].why, 200) if calls else "",
            "isSupposed": any(asked.supposed for asked in self._host.asked),
            "calls": [{"outcome": call.outcome, "asked": call.asked} for call in calls],
            "html": kit.embed(result) if draw else "",
            "findings": self._findings(result.findings),
            "questions": [question(each, contexts.get(each.hook)) for each in self._host.asked],
            "atHome": work.at_home(row),
        }

    def _findings(self, findings: Sequence[Finding]) -> list[Json]:
        with plain.inside(self._host.project):
            return [
                {
                    "code": finding.code,
                    "severity": finding.severity,
                    "message": plain.shown(finding.message),
                    "fix": plain.shown(finding.fix),
                    "file": finding.where.file,
                    "line": finding.where.line,
                    "page": finding.page,
                    "edit": _edit(finding.edit) if finding.edit else None,
                }
                for finding in findings
            ]

    def add_pack(self, work: Work, name: str) -> Json:
        """The files after an export of the pack into them."""
        # Slow to import, and most readers add no pack.
        from workbench import packs
        from workbench.export import export

        workspace = self._open(work)
        packs.use(workspace, name, {})
        export(workspace, self._host.project, False)
        folders = [str(self._root / name) for name in ("project", "home", "managed")]
        paths = [path for path in map(Path, read_tree(folders)) if path.is_file()]
        files = {name_of(path, self._root): path.read_bytes().decode() for path in paths}
        return {"files": work.files | files}


def _edit(edit: Edit) -> Json:
    return {"file": edit.file, "before": edit.before, "after": edit.after}
