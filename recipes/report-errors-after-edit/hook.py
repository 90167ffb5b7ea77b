import ast
import json
import sys
from pathlib import Path

call = json.load(sys.stdin)
path = Path(call["cwd"], call["tool_input"]["file_path"])
if path.suffix == ".py" and path.is_file():
    try:
        ast.parse(path.read_bytes(), path.name)
    except SyntaxError as error:
        answer = {
            "hookEventName": call["hook_event_name"],
            "additionalContext": f"Fix this syntax error: {error}",
        }
        print(json.dumps({"hookSpecificOutput": answer}))
