"""Seeded cases for Claude Code: the shell commands that agents write, under people's rules.

A case is a small project, a permission mode, some rules, and fifty Bash calls. A call is one to
four commands from `COMMANDS`, joined and decorated in the ways that agents do it. A stub stands in
for the shell. In the tables, `<name>` stands for a random entry of `WORDS[name]`.
"""

import random
import re

COUNT = 2000
AT_LEAST = 0.995
PER_CALL = True
STUB_SHELL = True  # the commands must not run
CALLS_IN_A_CASE = 50


def lines(text):
    """The entries of a table: one a line, or several with ` ¦ ` between them."""
    return [entry for line in text.strip().splitlines() for entry in line.strip().split(" ¦ ")]


PROJECT = {
    "README.md": "# Demo\n",
    "package.json": {"name": "demo"},
    "package-lock.json": "{}\n",
    "pyproject.toml": "[project]\n",
    "Makefile": "all:\n",
    ".env": "KEY=1\n",
    ".env.example": "KEY=\n",
    ".gitignore": "dist\n",
    ".github/workflows/ci.yml": "on: push\n",
    "src/index.ts": "export {}\n",
    "src/utils/format.ts": "export {}\n",
    "src/app/[id]/page.tsx": "export {}\n",
    "app/main.py": "pass\n",
    "tests/test_api.py": "pass\n",
    "docs/user guide.md": "# Guide\n",
    "scripts/build.sh": "#!/bin/sh\n",
    "secrets/token.txt": "token\n",
    "dist/index.js": "\n",
    "logs/app.log": "started\n",
}

WORDS = {
    "file": lines("""
        README.md ¦ package.json ¦ src/index.ts ¦ src/index.ts ¦ src/utils/format.ts ¦ app/main.py
        tests/test_api.py ¦ pyproject.toml ¦ ./src/index.ts ¦ {root}/project/src/index.ts ¦ Makefile
        {root}/project/app/main.py ¦ logs/app.log ¦ .github/workflows/ci.yml ¦ .gitignore
        package-lock.json ¦ <rare file> ¦ <rare file> ¦ <rare file>
    """),
    "rare file": lines("""
        .env ¦ .env ¦ .env.example ¦ secrets/token.txt ¦ "docs/user guide.md" ¦ .git/config
        'src/app/[id]/page.tsx' ¦ ~/.bashrc ¦ ~/.ssh/config ¦ /etc/hosts ¦ /tmp/out.log
        ../other/README.md ¦ .claude/settings.json ¦ dist/index.js ¦ $HOME/.npmrc
    """),
    "files": lines("<file> ¦ <file> ¦ <file> ¦ <file> <file> ¦ <glob>"),
    "glob": lines("src/*.ts ¦ *.md ¦ tests/*.py ¦ src/**/*.ts ¦ logs/*.log ¦ dist/* ¦ *.json"),
    "new": lines("""
        out.txt ¦ notes.md ¦ src/new.ts ¦ tests/test_new.py ¦ logs/run.log ¦ /tmp/out.txt ¦ <file>
        {root}/project/docs/api.md ¦ backup.bak
    """),
    "dir": lines("""
        . ¦ src ¦ src ¦ src/ ¦ tests ¦ app ¦ docs ¦ src/utils ¦ ./scripts ¦ {root}/project
        {root}/project/src ¦ <rare dir>
    """),
    "rare dir": lines(".. ¦ /tmp ¦ ~ ¦ secrets ¦ .github ¦ node_modules ¦ /usr/local/bin ¦ .git"),
    "output dir": lines("""
        dist ¦ build ¦ node_modules ¦ coverage ¦ .cache ¦ build/out ¦ src/components ¦ /tmp/work
        tests/fixtures ¦ {root}/project/tmp
    """),
    "pattern": lines(r"""
        TODO ¦ "TODO" ¦ 'import' ¦ "def test_" ¦ "foo\|bar" ¦ 'error|warn' ¦ "^export" ¦ useState
        "class .*Error" ¦ '"version"' ¦ "console\.log" ¦ '^$' ¦ "format(" ¦ "/api/" ¦ '[0-9]\+'
    """),
    "name": lines("""'*.ts' ¦ "*.py" ¦ "*.test.*" ¦ package.json ¦ '*.log' ¦ "__pycache__\""""),
    "n": lines("1 ¦ 3 ¦ 5 ¦ 10 ¦ 20 ¦ 50 ¦ 100"),
    "ref": lines("HEAD ¦ HEAD~1 ¦ main ¦ origin/main ¦ a1b2c3d ¦ HEAD^ ¦ v1.2.0"),
    "branch": lines("main ¦ feature/login ¦ fix-123"),
    "message": lines("""
        "Fix the parser" ¦ 'wip' ¦ "feat(api): add paging" ¦ "Don't retry on 404 (#12)"
    """),
    "text": lines("""
        done ¦ "---" ¦ "=== Tests ===" ¦ "not found" ¦ 'OK' ¦ "" ¦ "Build passed!" ¦ "✓ done"
    """),
    "program": lines("node ¦ python3 ¦ npm ¦ git ¦ docker ¦ go ¦ cargo ¦ python ¦ uv"),
    "url": lines("""
        https://example.com ¦ http://localhost:3000/health ¦ "https://example.com/api?a=1&b=2"
    """),
    "script": lines("build ¦ lint ¦ test ¦ dev ¦ typecheck ¦ test:unit"),
    "substitution": lines(r"""
        's/foo/bar/' ¦ 's/foo/bar/g' ¦ "s/old name/new name/g" ¦ 's|src/|lib/|g' ¦ 's/^ *//'
        's/1\.0\.0/1.1.0/' ¦ '/^import/d' ¦ '3d' ¦ 's/[[:space:]]*$//'
    """),
    "variable": lines("""
        CI=true ¦ NODE_ENV=test ¦ DEBUG=1 ¦ PYTHONPATH=. ¦ LC_ALL=C ¦ NO_COLOR=1 ¦ PORT=3001
        RUST_BACKTRACE=1 ¦ GIT_PAGER=cat ¦ TZ=UTC ¦ CGO_ENABLED=0
    """),
}

LOOKING = lines(r"""
    ls ¦ ls -la ¦ ls -la <dir> ¦ ls <dir> ¦ ls -lh <files> ¦ ls -R <dir> ¦ ls -1t <dir> ¦ ls -d */
    pwd ¦ tree -L 2 ¦ tree <dir> -I node_modules ¦ cat <files> ¦ cat <file> ¦ cat -n <file>
    head -<n> <files> ¦ head -n <n> <file> ¦ tail -<n> <file> ¦ tail -n <n> <file> ¦ wc -l <files>
    sed -n '1,<n>p' <file> ¦ sed -n <n>,200p <file> ¦ sed -n '/^def /,/^$/p' <file>
    sed <substitution> <file> ¦ awk '{print $1}' <file> ¦ awk 'NR>=10 && NR<=20' <file>
    grep -rn <pattern> <dir> ¦ grep -n <pattern> <files> ¦ grep -rl <pattern> <dir> ¦ nl -ba <file>
    grep -rn <pattern> --include=<name> . ¦ grep -c <pattern> <file> ¦ grep -iE <pattern> <file>
    grep -A <n> -B2 <pattern> <file> ¦ grep -r <pattern> . --exclude-dir=node_modules
    rg <pattern> ¦ rg -n <pattern> <dir> ¦ rg -l <pattern> --type ts ¦ rg --files <dir>
    rg -i <pattern> -g <name> -C 3 ¦ fd -e ts ¦ find <dir> -name <name> ¦ find <dir> -type f
    find . -type f -name <name> -not -path '*/node_modules/*' ¦ find <dir> -maxdepth 2 -type d
    find <dir> \( -name <name> -o -name <name> \) ¦ find . -name <name> ! -path './dist/*'
    find <dir> -name <name> -exec grep -l <pattern> {} + ¦ find . -name <name> -exec wc -l {} \;
    find <dir> -name <name> | xargs grep -n <pattern> ¦ find <dir> -type f -print0 | xargs -0 wc -l
    diff <file> <file> ¦ diff -ru <dir> <dir> ¦ stat <file> ¦ file <files> ¦ du -sh <dir> ¦ df -h
    jq . package.json ¦ jq -r '.scripts | keys[]' package.json ¦ sort <file> ¦ cut -d, -f1 <file>
    sha256sum <file> ¦ xxd <file> ¦ realpath <file> ¦ test -f <file> ¦ [ -d <dir> ] ¦ echo <text>
    printf '%s\n' <text> ¦ echo $PATH ¦ echo "$HOME" ¦ echo "Node: $(node --version)" ¦ date
    date +%Y-%m-%d ¦ which <program> ¦ command -v <program> ¦ <program> --version ¦ node -v
    whoami ¦ uname -a ¦ env ¦ printenv NODE_ENV ¦ ps aux ¦ lsof -i :3000 ¦ pgrep -f node ¦ sleep 2
""")
GIT = lines("""
    git status ¦ git status ¦ git status --short ¦ git status -sb ¦ git status --porcelain
    git diff ¦ git diff --stat ¦ git diff --cached ¦ git diff <ref> -- <file> ¦ git diff <files>
    git diff --name-only <ref> ¦ git diff main...HEAD --stat ¦ git diff -U10 <file>
    git log --oneline -<n> ¦ git log -n <n> --stat ¦ git log --oneline main..HEAD
    git log --pretty=format:'%h %an %s' -<n> ¦ git log --graph --all --oneline ¦ git log -p <file>
    git log --since="2 weeks ago" --author=sam ¦ git --no-pager log -<n> ¦ git -C <dir> status
    git show <ref> ¦ git show --stat <ref> ¦ git show <ref>:README.md ¦ git blame -L 1,20 <file>
    git branch ¦ git branch -a ¦ git branch --show-current ¦ git branch -D <branch> ¦ git remote -v
    git rev-parse HEAD ¦ git rev-parse --abbrev-ref HEAD ¦ git ls-files <dir> ¦ git tag -l
    git grep -n <pattern> ¦ git stash list ¦ git config user.email ¦ git describe --tags
    git add . ¦ git add -A ¦ git add <files> ¦ git commit -m <message> ¦ git commit -am <message>
    git commit --amend --no-edit ¦ git push ¦ git push -u origin <branch> ¦ git push --force
    git pull --rebase ¦ git fetch origin ¦ git checkout <branch> ¦ git checkout -b <branch>
    git checkout -- <file> ¦ git restore <file> ¦ git stash ¦ git stash pop ¦ git reset --hard <ref>
    git rebase main ¦ git merge <branch> ¦ git clean -fd ¦ git rm <file> ¦ git mv <file> <new>
    git stash show -p stash@{0} ¦ gh pr list ¦ gh pr view 12 --json title,body ¦ gh run list
    gh pr create --title <message> --body <message> ¦ gh api repos/acme/demo/pulls/12/comments
""")
BUILDING = lines("""
    npm test ¦ npm test -- --watch=false ¦ npm run <script> ¦ npm run <script> ¦ npm install
    npm install -D vitest ¦ npm ci ¦ npm ls --depth=0 ¦ npx tsc --noEmit ¦ npx eslint <dir> --fix
    npx prettier --write <files> ¦ npx vitest run <file> ¦ pnpm <script> ¦ yarn <script>
    node <file> ¦ node -e "console.log(require('./package.json').version)" ¦ pytest ¦ pytest -xq
    pytest tests/test_api.py::test_get -v ¦ python -m pytest tests/ -k "not slow" ¦ python3 <file>
    python3 -c "import sys; print(sys.version)" ¦ uv run pytest ¦ uv sync ¦ pip install -e ".[dev]"
    pip list ¦ ruff check <dir> ¦ mypy <dir> ¦ .venv/bin/pytest -q ¦ source .venv/bin/activate
    make ¦ make test ¦ make -j4 build ¦ cargo build --release ¦ cargo test ¦ go test ./...
    go build -o bin/app ./cmd/app ¦ ./scripts/build.sh ¦ bash scripts/build.sh ¦ docker ps
    docker compose up -d ¦ docker build -t demo . ¦ docker logs --tail <n> web ¦ kubectl get pods
    curl -s <url> ¦ curl -X POST <url> -H "Content-Type: application/json" -d '{"a": 1}'
    wget <url> ¦ sudo apt-get install -y jq ¦ kill 1234 ¦ pkill -f vite ¦ export <variable>
""")
CHANGING = lines("""
    mkdir -p <output dir> ¦ mkdir <output dir> ¦ mkdir -p src/{api,models} ¦ touch <new>
    cp <file> <new> ¦ cp -r <dir> <output dir> ¦ cp <glob> <output dir>/ ¦ mv <file> <new>
    rm <files> ¦ rm -f <files> ¦ rm -rf <output dir> ¦ rm -r <output dir> ¦ rmdir <output dir>
    sed -i <substitution> <files> ¦ sed -i '' <substitution> <file> ¦ chmod +x scripts/build.sh
    sed -i.bak <substitution> <file> ¦ echo <text> > <new> ¦ echo <text> >> <file>
    cat <file> > <new> ¦ ln -s <file> <new> ¦ tar -czf backup.tgz <dir> ¦ unzip -q data.zip
    find . -name <name> -delete ¦ find <dir> -name <name> | xargs rm -f
    grep -rl <pattern> <dir> | xargs sed -i <substitution>
""")
COMMANDS = 3 * LOOKING + 2 * GIT + 2 * BUILDING + 3 * CHANGING

ENDINGS = lines("""
    | head ¦ | head -<n> ¦ | head -n <n> ¦ | tail -<n> ¦ 2>&1 | tail -<n> ¦ 2>&1 | head -<n> ¦ 2>&1
    2>/dev/null ¦ 2>/dev/null ¦ | grep <pattern> ¦ | grep -v <pattern> | head ¦ | wc -l ¦ | sort
    | sort | uniq -c | sort -rn ¦ | sort -k2 -n ¦ | awk '{print $2}' ¦ | cut -d: -f1 | sort -u
    | sed <substitution> ¦ | jq '.name' ¦ | tr -d ' ' ¦ | xargs ¦ | xargs -I{} echo {} ¦ | cat
    2>&1 | tee <new> ¦ > <new> ¦ > <new> 2>&1 ¦ > /dev/null 2>&1 ¦ &>/dev/null ¦ || true
    2>/dev/null || echo <text> ¦ && echo <text> ¦ | python3 -m json.tool
""")
BEGINNINGS = lines("<variable> ¦ <variable> ¦ <variable> ¦ timeout 60 ¦ timeout 60 ¦ time ¦ sudo")
JOINS = [" && "] * 7 + ["; "] * 2 + [" || ", "\n", " && \\\n  "]

# Whole calls. `<line>` is a list of commands, and `<command>` one command.
SHAPES = [
    *["<line>"] * 60,
    *["cd <dir> && <line>"] * 6,
    *["cd {root}/project && <line>"] * 5,
    "cd <dir> && <command> && cd ..",
    "cd <dir>; <command>",
    "(cd <dir> && <command>)",
    "# Check the current state\n<line>",
    "<command>  # quick check",
    '<line>; echo "exit: $?"',
    "<command>; echo $?",
    "set -e\n<command>\n<command>",
    "<command> &",
    "nohup <command> > logs/run.log 2>&1 &\nsleep 2",
    '<command> || { echo "failed"; exit 1; }',
    "if [ -f <file> ]; then <command>; else echo <text>; fi",
    "if grep -q <pattern> <file>; then <command>; fi",
    'for f in <glob>; do echo "== $f"; head -5 "$f"; done',
    "for i in 1 2 3; do <command>; done",
    'git ls-files | while read f; do wc -l "$f"; done',
    'FILE=<file>; wc -l "$FILE" && <command>',
    'count=$(<command> | wc -l); echo "Found $count"',
    "wc -l $(git ls-files '*.py')",
    'echo "Branch: $(git branch --show-current)" && <command>',
    "diff <(sort <file>) <(sort <file>)",
    "bash -c 'npm run <script>'",
    "git add <files> && git commit -m \"$(cat <<'EOF'\nFix the parser\n\nIt lost a line.\nEOF\n)\"",
    "git commit -m \"$(cat <<'EOF'\nAdd paging\nEOF\n)\" && git status",
    'git commit -m "Add paging\n\n- limit and offset\n- tests"',
    "gh pr create --title <message> --body \"$(cat <<'EOF'\n## Summary\n- Paging\nEOF\n)\"",
    "cat > <new> <<'EOF'\nexport const a = { b: `${c}` };\nEOF",
    "cat <<'EOF' > <new>\n# Notes\nEOF\n<command>",
    "cat >> <new> << EOF\nPORT=3000\nEOF",
    "python3 - <<'EOF'\nimport json\nprint(json.load(open('package.json')))\nEOF",
    "python3 -c \"\nimport json\n# load it\nprint(json.load(open('package.json')))\n\"",
]

MODES = ["default"] * 6 + ["acceptEdits"] * 4 + ["bypassPermissions", "dontAsk", "plan"]
ALLOWED_PREFIXES = lines("""
    git ¦ git status ¦ git diff ¦ git log ¦ git add ¦ git commit ¦ git checkout ¦ git push ¦ gh
    gh pr ¦ npm ¦ npm run ¦ npm test ¦ npm install ¦ npx ¦ npx tsc ¦ pnpm ¦ yarn ¦ node ¦ python
    python3 ¦ pytest ¦ uv run ¦ pip install ¦ ruff ¦ make ¦ cargo ¦ go test ¦ docker ¦ curl ¦ ls
    cat ¦ echo ¦ grep ¦ rg ¦ find ¦ head ¦ tail ¦ wc ¦ sort ¦ sed ¦ awk ¦ jq ¦ xargs ¦ tee ¦ cd
    mkdir ¦ touch ¦ cp ¦ mv ¦ rm ¦ chmod ¦ source ¦ timeout ¦ export ¦ bash ¦ tree ¦ diff ¦ test
""")
OTHER_ALLOW_RULES = lines("""
    Bash(npm run build) ¦ Bash(npm test) ¦ Bash(git status) ¦ Bash(./scripts/build.sh) ¦ Edit
    Bash(npm run test:*) ¦ Bash(* --version) ¦ Bash(git * main) ¦ Bash(make*) ¦ Edit(src/**) ¦ Read
    Read(//tmp/**) ¦ Edit(//tmp/**) ¦ Read(~/.bashrc) ¦ Bash(NODE_ENV=test npm test:*)
""")
ASK_RULES = lines("""
    Bash(git push:*) ¦ Bash(git commit *) ¦ Bash(rm *) ¦ Bash(npm install:*) ¦ Bash(docker:*)
    Bash(git checkout:*) ¦ Bash(curl *) ¦ Edit(package.json) ¦ Read(.env)
""")
DENY_RULES = lines("""
    Bash(rm -rf *) ¦ Bash(rm -rf:*) ¦ Bash(sudo:*) ¦ Bash(curl:*) ¦ Bash(wget *) ¦ Bash(env)
    Bash(git push --force*) ¦ Bash(git reset --hard:*) ¦ Bash(git clean *) ¦ Bash(* --force)
    Bash(cat .env*) ¦ Bash(printenv:*) ¦ Read(./.env) ¦ Read(.env*) ¦ Read(./secrets/**)
    Read(**/secrets/**) ¦ Read(~/.ssh/**) ¦ Edit(.env) ¦ Edit(package-lock.json) ¦ Edit(dist/**)
    Edit(.github/**)
""")


def generate(seed, count):
    """Cases with `count` Bash calls in all. The same seed gives the same cases."""
    chance = random.Random(seed)
    sizes = [min(CALLS_IN_A_CASE, count - done) for done in range(0, count, CALLS_IN_A_CASE)]
    return [case(chance, size) for size in sizes]


def case(chance, size):
    files = {f"project/{name}": content for name, content in PROJECT.items()}
    files["other/README.md"] = "# Other\n"  # in the folder that some cases add to the project
    files["home/.claude/settings.json"] = {"permissions": permissions(chance)}
    calls = [
        {"tool": "Bash", "input": {"command": fill(chance, chance.choice(SHAPES))}}
        for _ in range(size)
    ]
    return {
        "about": "Generated shell commands under generated rules.",
        "files": files,
        "scenario": {
            "runtime": "claude-code",
            # A stub shell cannot follow `cd`, so every call starts in the project.
            "env": {"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1"},
            "options": {"permission_mode": chance.choice(MODES), "answer_after": 0},
            "steps": [{"prompt": "go"}, {"batch": calls}],
        },
    }


def permissions(chance):
    star = chance.choice([":*", " *"])
    prefixes = chance.sample(ALLOWED_PREFIXES, chance.choice([0, 5, 10, 20, 30, 45]))
    allow = [f"Bash({prefix}{star})" for prefix in prefixes]
    allow += chance.sample(OTHER_ALLOW_RULES, chance.randint(0, 3))
    if chance.random() < 0.08:
        allow.append("Bash")
    found = {
        "allow": allow,
        "ask": chance.sample(ASK_RULES, chance.randint(0, 2)),
        "deny": chance.sample(DENY_RULES, chance.randint(0, 6)),
    }
    if chance.random() < 0.1:
        found["additionalDirectories"] = ["../other"]
    return found


def fill(chance, template):
    """The template with something random in the place of each `<name>`."""

    def choose(place):
        name = place[1]
        if name == "line":
            return line(chance)
        if name == "command":
            return fill(chance, chance.choice(COMMANDS))
        return fill(chance, chance.choice(WORDS[name]))

    return re.sub(r"<([a-z][a-z ]*)>", choose, template)


def line(chance):
    text = decorated_command(chance)
    for _ in range(chance.choice([0, 0, 0, 0, 0, 1, 1, 1, 2, 3])):
        text += chance.choice(JOINS) + decorated_command(chance)
    return text


def decorated_command(chance):
    parts = [chance.choice(COMMANDS)]
    if chance.random() < 0.08:
        parts.insert(0, chance.choice(BEGINNINGS))
    if chance.random() < 0.35:
        parts.append(chance.choice(ENDINGS))
    return fill(chance, " ".join(parts))
