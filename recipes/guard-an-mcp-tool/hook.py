import json
import re
import sys

# Name what may run, so that a tool that is added later is blocked.
READ_ONLY = r"mcp_+github_+(get|list|search)_"

name = json.load(sys.stdin)["tool_name"]
if not re.match(READ_ONLY, name):
    print("GitHub is read-only in this project.", file=sys.stderr)
    sys.exit(2)
