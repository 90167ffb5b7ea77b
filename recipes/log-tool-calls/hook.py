import json
import os
import sys
import time
from pathlib import Path

LOG = Path(__file__).resolve().parents[1] / "tool-calls.jsonl"

call = json.load(sys.stdin)
entry = {
    "time": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
    # Copilot CLI has its own names for these two.
    "tool": call.get("tool_name", call.get("toolName")),
    "input": call.get("tool_input", call.get("toolArgs")),
}
os.umask(0o077)  # inputs can hold secrets
with LOG.open("a") as log:
    log.write(json.dumps(entry) + "\n")
