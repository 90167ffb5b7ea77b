import json
import re
import subprocess
import sys
from pathlib import Path

PRETTIER = ["npx", "--no", "--", "prettier", "--write"]
FORMATTERS = {".py": ["ruff", "format"], ".go": ["gofmt", "-w"], ".js": PRETTIER, ".ts": PRETTIER}
# Codex sends no file_path, but a patch that can name many files.
HEADER = r"(?m)^\s*\*\*\* (?:\w+ File|Move to): (.+)$"

call = json.load(sys.stdin)
for name in re.findall(HEADER, call["tool_input"]["command"]):
    path = Path(call["cwd"], name.strip())
    if path.suffix in FORMATTERS and path.is_file():
        command = [*FORMATTERS[path.suffix], path]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
