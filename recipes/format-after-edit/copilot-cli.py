import json
import subprocess
import sys
from pathlib import Path

PRETTIER = ["npx", "--no", "--", "prettier", "--write"]
FORMATTERS = {".py": ["ruff", "format"], ".go": ["gofmt", "-w"], ".js": PRETTIER, ".ts": PRETTIER}

call = json.load(sys.stdin)
path = Path(call["cwd"], call["toolArgs"]["path"])
if formatter := FORMATTERS.get(path.suffix):
    # The runtime reads stdout as the hook's answer, so keep it empty.
    subprocess.run([*formatter, path], stdout=subprocess.DEVNULL, check=True)
