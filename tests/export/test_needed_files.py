"""A guard that is exported, ported or rebuilt still blocks, or the result says what it lacks."""

import json
import os

import pytest

from workbench import Workbench

pytestmark = pytest.mark.needs("node", "perl")

H = ".claude/hooks"
ROOT = '"$CLAUDE_PROJECT_DIR"'
PY = "import sys\nif 'forbidden' in sys.stdin.read():\n    sys.exit(2)\n"
JS = "if (require('fs').readFileSync(0, 'utf8').includes('forbidden')) process.exit(2)\n"
SH = "! grep -q forbidden || exit 2\n"
WORDS = "forbidden\n"
UNRELATED = {
    ".env": "TOKEN=made-up",
    "README.md": "",
    "src/app.py": "",
    "config.json": "{}",
    f"{H}/.env": "TOKEN=made-up",
    f"{H}/run.log": "",
    f"{H}/__pycache__/old.pyc": "",
}
OTHER_HOOK = f"{H}/other.sh"


def python(code, **files):
    return f"python3 {ROOT}/{H}/g.py", {f"{H}/g.py": code, **files}


def node(code, name="g.js", **files):
    return f"node {ROOT}/{H}/{name}", {f"{H}/{name}": code, **files}


def shell(code, **files):
    return f"bash {ROOT}/{H}/g.sh", {f"{H}/g.sh": code, **files}


def reading(expression):
    return (
        "import os, sys\nfrom pathlib import Path\nHERE = Path(__file__).resolve().parent\n"
        f"if {expression}.strip() in sys.stdin.read():\n    sys.exit(2)\n"
    )


def beside(files):
    return {f"{H}/{name}": text for name, text in files.items()}


PACKAGE = {"lib/__init__.py": "", "lib/rules.py": PY}

# Found from the script's own place, so they work in a plugin too.
BESIDE = {
    "from a package": python("from lib import rules", **beside(PACKAGE)),
    "several names": python(
        "from lib import (\n    base as b,  # first\n    rules,\n)",
        **beside(PACKAGE | {"lib/base.py": ""}),
    ),
    "relative imports": python(
        "import os, lib.a.b",
        **beside(
            PACKAGE
            | {
                "lib/a/__init__.py": "from . import c",
                "lib/a/b.py": "",
                "lib/a/c.py": "from ..rules import *",
            }
        ),
    ),
    "all of a package": python(
        "from lib import *", **beside(PACKAGE | {"lib/__init__.py": "__all__ = ['rules']"})
    ),
    "a namespace package": python("def f():\n    import a.b\nf()", **beside({"a/b.py": PY})),
    "sys.path": python(
        "import os, sys\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), 'v'))\n"
        "import r",
        **beside({"v/r.py": PY}),
    ),
    "sys.path above": python(
        "import sys\nfrom pathlib import Path\n"
        "sys.path.append(str(Path(__file__).parent.parent / 'shared'))\nimport r",
        **{".claude/shared/r.py": PY},
    ),
    "sys.path in a helper": python(
        "import boot\nimport r",
        **beside(
            {
                "boot.py": "import os, sys\nsys.path.append(os.path.dirname(__file__) + '/v')",
                "v/r.py": PY,
            }
        ),
    ),
    "python's data": python(
        reading("(HERE / 'data' / 'w').read_text()"), **beside({"data/w": WORDS})
    ),
    "data by its own name": python(
        reading("Path(__file__).with_suffix('.txt').read_text()"), **beside({"g.txt": WORDS})
    ),
    "data by an f-string": python(
        reading("open(f'{HERE}/lists/{os.name}.txt').read()"), **beside({"lists/posix.txt": WORDS})
    ),
    "require": node("require('./lib/rules')", **beside({"lib/rules.js": JS})),
    "an index file": node(
        "const r = /[`'\"]/;\nrequire('./lib') // `",
        **beside({"lib/index.js": "require('../rules.cjs')", "rules.cjs": JS}),
    ),
    "a package's main": node(
        "require('./lib')", **beside({"lib/package.json": {"main": "m"}, "lib/m.js": JS})
    ),
    "import": node(
        "import {\n  a,\n} from './a.js'",
        **beside(
            {
                "package.json": {"type": "module"},
                "a.js": "export const a = 1\nawait import('./r.cjs')",
                "r.cjs": JS,
            }
        ),
    ),
    "node's data": node(
        "const fs = require('fs'), path = require('path')\n"
        "const file = path.join(__dirname, require('./which').name)\n"
        "if (fs.readFileSync(0, 'utf8').includes(fs.readFileSync(file, 'utf8').trim()))"
        " process.exit(2)",
        **beside({"which.json": {"name": "w.txt"}, "w.txt": WORDS}),
    ),
    "a module's data": node(
        "import fs from 'fs'\nconst w = fs.readFileSync(new URL('./w', import.meta.url), 'utf8')\n"
        "if (fs.readFileSync(0, 'utf8').includes(w.trim())) process.exit(2)",
        name="g.mjs",
        **beside({"w": WORDS}),
    ),
    "source": shell(
        'D="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\nsource "$D/my lib/common"',
        **beside({"my lib/common": '. "${BASH_SOURCE%/*}/r.sh"', "my lib/r.sh": SH}),
    ),
    "a glob": shell(
        'for f in "$(dirname "$0")"/g.d/*.sh; do . "$f"; done', **beside({"g.d/a.sh": SH})
    ),
    "a shell's python": shell(
        'exec python3 "${0%/*}/r.py"', **beside({"r.py": "from lib import rules"} | PACKAGE)
    ),
    "a package in another folder": shell(
        'python3 "$(dirname "$0")/py/main.py"',
        **beside({"py/main.py": "import a.b", "py/a/b.py": "import a.c", "py/a/c.py": PY}),
    ),
    "source from a variable": shell(
        'LIB="$(dirname "$0")/common"\n. "$LIB"',
        **beside({"common": '. "$(dirname "$0")/r.sh"', "r.sh": SH}),
    ),
    "a computed import": python(
        "import importlib\nimportlib.import_module('selur'[::-1])", **beside({"rules.py": PY})
    ),
    "a computed require": node("require('./' + ['r', 's'].join(''))", **beside({"rs.js": JS})),
    "a computed source": shell('. "$(dirname "$0")/$(echo hs.r | rev)"', **beside({"r.sh": SH})),
    "a computed path": python(reading("(HERE / os.name).read_text()"), **beside({"posix": WORDS})),
    "a computed resource": python(
        "from importlib import resources\n" + reading("(resources.files('l') / 'w').read_text()"),
        **beside({"l/__init__.py": "", "l/w": WORDS}),
    ),
    "an unread language": (
        f"perl {ROOT}/{H}/g.pl",
        beside(
            {
                "g.pl": "use FindBin; use lib $FindBin::Bin; use R;",
                "R.pm": "exit 2 if <STDIN> =~ /forbidden/; 1;",
            }
        ),
    ),
}
UNSURE = {"node's data", "a glob", "an unread language"}
UNSURE |= {name for name in BESIDE if "computed" in name}

FROM_THE_PROJECT = {
    "python -m": (
        "python3 -m guards",
        {"guards/__main__.py": "from . import r", "guards/r.py": PY},
    ),
    "python -m after cd": (f"cd {ROOT}/{H} && python3 -m lib.rules", beside(PACKAGE)),
    "PYTHONPATH": (f"PYTHONPATH={ROOT}/tools python3 -c 'import r'", {"tools/r.py": PY}),
    "a here-document": shell(
        "python3 - \"$(cat)\" <<'EOF'\nfrom tools import r\nEOF",
        **{"tools/r.py": "import sys\nsys.exit(2 * ('forbidden' in sys.argv[1]))"},
    ),
    "sys.path from a variable": python(
        "import os, sys\nroot = os.environ['CLAUDE_PROJECT_DIR']\n"
        "sys.path.insert(0, os.path.join(root, '.claude', 'hooks', 'v'))\nimport r",
        **beside({"v/r.py": PY}),
    ),
    "the project's data": python(reading("open('policy/w.txt').read()"), **{"policy/w.txt": WORDS}),
    "data in a variable": shell(
        f'LIST={ROOT}/policy/w.txt\n! grep -qFf "$LIST" || exit 2', **{"policy/w.txt": WORDS}
    ),
    "a configuration's reader": python(
        "import configparser, sys\nlists = configparser.ConfigParser()\nlists.read('guard.ini')\n"
        "sys.exit(2 * (lists.sections()[0] in sys.stdin.read()))",
        **{"guard.ini": "[forbidden]"},
    ),
    "a script that python runs": python(
        "import subprocess, sys\n"
        "sys.exit(subprocess.run([\n    'sh',\n    'tools/r.sh',\n]).returncode)",
        **{"tools/r.sh": SH},
    ),
    "an argument": (
        f"sh {ROOT}/{H}/g.sh --list=policy/w.txt",
        {f"{H}/g.sh": '! grep -qFf "${1#*=}" || exit 2', "policy/w.txt": WORDS},
    ),
}
GUARDS = BESIDE | FROM_THE_PROJECT


def settings(command):
    handler = command if isinstance(command, dict) else {"type": "command", "command": command}
    return {".claude/settings.json": {"hooks": {"PreToolUse": [{"hooks": [handler]}]}}}


@pytest.fixture
def load(project):
    """A loaded project with one guard, among files that it does not need."""

    def make(command, files):
        folder = project(UNRELATED | {OTHER_HOOK: ""} | settings(command) | files, "my project")
        return Workbench.load(folder, sandbox="copy")

    return make


def assert_it_guards(bench):
    with bench:
        assert bench.fire("echo forbidden").verdict == "block"
        assert bench.fire("ls").verdict != "block"


def tree(folder):
    files = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
    return {name for name in files if "workbench-export" not in name} - {".claude/settings.json"}


@pytest.mark.parametrize("name", GUARDS)
def test_an_export_has_what_the_guard_needs_and_no_more(load, tmp_path, name):
    result = load(*GUARDS[name]).export(tmp_path / "out")
    assert_it_guards(Workbench.load(tmp_path / "out", sandbox="copy"))
    if name in UNSURE:
        assert tree(tmp_path / "out") == {*GUARDS[name][1], OTHER_HOOK}
        assert f"`{H}` is copied whole" in " ".join(result.notes)
        assert [f"`{H}/.env`" in warning for warning in result.warnings] == [True]
    else:
        assert (tree(tmp_path / "out"), result.warnings) == (set(GUARDS[name][1]), [])


@pytest.mark.parametrize("name", GUARDS)
def test_a_port_guards_here_and_elsewhere(load, tmp_path, name):
    port = load(*GUARDS[name]).port("gemini-cli")
    result = port.export(tmp_path / "out")
    assert_it_guards(port.bench)
    assert_it_guards(Workbench.load(tmp_path / "out", "gemini-cli", sandbox="copy"))
    assert tree(tmp_path / "out").isdisjoint(UNRELATED)
    assert name in UNSURE or result.warnings == []


def test_a_port_moves_a_package_with_its_script(load, tmp_path):
    load(*BESIDE["from a package"]).port("codex").export(tmp_path / "out")
    assert (tmp_path / "out/.codex/hooks/lib/rules.py").exists()
    assert not (tmp_path / "out/.claude").exists()


def with_plugin(folder):
    bench = Workbench()
    bench.options["plugins"] = [str(folder)]
    return bench


@pytest.mark.parametrize("name", BESIDE)
def test_a_plugin_has_the_helpers(load, tmp_path, name):
    result = load(*BESIDE[name]).export(tmp_path / "plugin", plugin="team")
    assert_it_guards(with_plugin(tmp_path / "plugin"))
    assert name in UNSURE or result.warnings == []


@pytest.mark.parametrize("name", FROM_THE_PROJECT)
def test_a_plugin_says_what_is_still_looked_for_in_the_project(load, tmp_path, name):
    result = load(*FROM_THE_PROJECT[name]).export(tmp_path / "plugin", plugin="team")
    assert "may still look for" in " ".join(result.warnings)


def test_a_plugin_says_that_a_script_climbs_to_the_project(load, tmp_path):
    bench = load(*python("from pathlib import Path\nROOT = Path(__file__).parents[2]"))
    (warning,) = bench.export(tmp_path / "plugin", plugin="team").warnings
    assert "finds the project from its own path" in warning


@pytest.mark.parametrize("name", GUARDS)
def test_the_python_of_a_scratch_project_has_the_helpers(name):
    command, files = GUARDS[name]
    with Workbench() as bench:
        texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in files.items()}
        bench.files(UNRELATED | texts)
        bench.add("PreToolUse", command)
        code = bench.to_python()
    assert "made-up" not in code
    exec(code, names := {})
    assert_it_guards(names["bench"])


def test_helpers_follow_a_script_that_was_written_in_the_bench(tmp_path):
    bench = Workbench()
    bench.files(beside(PACKAGE))
    bench.script("PreToolUse", "#!/usr/bin/env python3\nfrom lib import rules", name="guard")
    assert bench.export(tmp_path / "plugin", plugin="team").warnings == []
    assert_it_guards(with_plugin(tmp_path / "plugin"))
    assert_it_guards(bench.port("codex").bench)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (f"ruby {H}/g.rb", {f"{H}/g.rb": 'require_relative "../lib/r"', ".claude/lib/r.rb": ""}),
        (f"make -f {H}/Makefile", {f"{H}/Makefile": "all:\n\t@sh tools/r.sh", "tools/r.sh": ""}),
    ],
)
def test_other_languages_lead_out_of_their_folder(load, tmp_path, command, files):
    load(command, files).export(tmp_path / "out")
    assert tree(tmp_path / "out") >= set(files)


def test_a_handler_without_a_shell(load, tmp_path):
    handler = {"type": "command", "command": "python3", "args": ["-m", "lib.rules"]}
    load(handler, PACKAGE).export(tmp_path / "out")
    assert tree(tmp_path / "out") == set(PACKAGE)


def test_the_server_of_an_mcp_hook_comes_along(load, tmp_path):
    server = {"mcpServers": {"own": {"command": "python3", "args": ["tools/server.py"]}}}
    files = {".mcp.json": server, "tools/server.py": "import r", "tools/r.py": ""}
    load({"type": "mcp_tool", "server": "own", "tool": "check"}, files).export(tmp_path / "out")
    assert tree(tmp_path / "out") == set(files)


def test_a_strands_provider_comes_along(project, tmp_path):
    files = {"guard.py": "import rules\nclass Guard: ...", "rules.py": ""}
    folder = project(files | {".strands/hooks.json": {"providers": ["guard.py:Guard"]}})
    Workbench.load(folder).export(tmp_path / "out")
    assert tree(tmp_path / "out") >= set(files)


@pytest.mark.parametrize("runtime", ["claude-code", "codex"])
def test_exported_packs_are_exported_again_with_no_warning(tmp_path, runtime):
    with Workbench(runtime) as bench:
        bench.use("protect-secrets")
        bench.use("block-force-push")
        bench.export(tmp_path / "first")
    result = Workbench.load(tmp_path / "first").export(tmp_path / "out")
    assert (tree(tmp_path / "out"), result.warnings) == (tree(tmp_path / "first"), [])


def test_typescript_is_followed(load, tmp_path):
    files = beside(
        {
            "g.ts": "import { a } from './a.js'\nexport * from './lib'",
            "a.ts": "",
            "lib/index.ts": "",
        }
    )
    load(f"bun {H}/g.ts", files).export(tmp_path / "out")
    assert tree(tmp_path / "out") == set(files)


def test_odd_files_in_a_folder_of_helpers_do_no_harm(load, tmp_path):
    deep = '{"a":' * 900 + "1" + "}" * 900
    bench = load(*python("__import__(input())", **beside({"deep.json": deep, "a.py": "\0("})))
    for name in ("one", "two"):
        (bench.project / H / name).symlink_to(".")
    (bench.project / H / "dangling").symlink_to("nowhere")
    os.mkfifo(bench.project / H / "pipe")
    bench.export(tmp_path / "out")
    assert tree(tmp_path / "out") == {
        OTHER_HOOK,
        *beside({"g.py": "", "deep.json": "", "a.py": ""}),
    }


LEFT = {
    "`.env`": shell(f"source {ROOT}/.env"),
    "`keys/api.pem`": python("open('keys/api.pem').read()", **{"keys/api.pem": ""}),
    f"`{H}/secrets.json`": node("require('./secrets')", **beside({"secrets.json": {}})),
    "`node_modules/x/index.js`": node("require('x')", **{"node_modules/x/index.js": ""}),
    "`.venv/bin/python`": (f"{ROOT}/.venv/bin/python -c pass", {".venv/bin/python": ""}),
    "`package.json`": ("npm run guard", {"package.json": {}}),
    "`src/app.py`": python("import app"),
    "`policy/w.txt`": python(
        "def get(n):\n    open(n)\nget('policy/w.txt')", **{"policy/w.txt": ""}
    ),
    "`policy`": python("import os\nos.listdir('policy')", **{"policy/w.txt": ""}),
    "`policy/a.sh`": shell(f'for f in {ROOT}/policy/*.sh; do . "$f"; done', **{"policy/a.sh": ""}),
    "`policy/a.txt`": shell(f"cat {ROOT}/policy/*.txt", **{"policy/a.txt": ""}),
    "`policy/b.txt`": shell('for f in policy/b.txt; do wc < "$f"; done', **{"policy/b.txt": ""}),
    "`../g.sh`": (f"sh {ROOT}/../g.sh", {"../g.sh": ""}),
    "other files of the project": ("python3 g.py", {"g.py": "__import__(input())"}),
}


@pytest.mark.parametrize("named", LEFT)
def test_what_is_left_is_named_in_a_warning(load, tmp_path, named):
    result = load(*LEFT[named]).export(tmp_path / "a/out")
    assert named in " ".join(result.warnings)
    assert tree(tmp_path / "a/out").isdisjoint({*UNRELATED, named.strip("`")})


def test_a_file_that_the_folder_has_itself_is_not_missed(load, project):
    assert load(*LEFT["`package.json`"]).export(project({"package.json": {}})).warnings == []


@pytest.mark.parametrize(
    "guard",
    [
        python(
            "import json, sys\nPROTECTED = ['.env', 'config.json', 'src/app.py', 'src/']\n"
            "path = json.load(sys.stdin)['tool_input']['file_path']\n"
            "if path in PROTECTED:\n    open('README.md', 'a').write(path)"
        ),
        shell('cat "$HOME/config.json" ~/README.md /src/../usr/bin/env'),
        shell(
            "f=$(jq -r .tool_input.file_path)\ncase $f in .env|src/*|*.json) exit 2;; esac\n"
            '[[ $f == src/app.py ]] && echo "See README.md" >&2\necho "$f" | grep -q config.json'
        ),
        node(
            "const d = JSON.parse(require('fs').readFileSync(0))\n"
            ";['.env', 'src/app.py'].includes(d)"
        ),
    ],
)
def test_the_files_that_a_guard_protects_are_neither_copied_nor_missed(load, tmp_path, guard):
    result = load(*guard).export(tmp_path / "out")
    assert (tree(tmp_path / "out"), result.warnings) == (set(guard[1]), [])


def test_a_link_is_named_where_its_copy_would_not_work(load, tmp_path):
    bench = load(f"python3 {H}/g.py; sh {H}/far.sh", {"tools/g.py": "import r", "tools/r.py": PY})
    (tmp_path / "far.sh").write_text("")
    (bench.project / H / "far.sh").symlink_to(tmp_path / "far.sh")
    (bench.project / H / "g.py").symlink_to("../../tools/g.py")
    warnings = " ".join(bench.export(tmp_path / "out").warnings)
    assert f"`{H}/far.sh`" in warnings and f"`{H}/g.py` is a link" in warnings
