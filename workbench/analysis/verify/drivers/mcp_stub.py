"""A stdio MCP server whose tools, named by its arguments, take any input and do nothing."""

import json
import sys
from typing import Any


def result_for(request: dict[str, Any]) -> dict[str, Any]:
    if request["method"] == "initialize":
        return {
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "stub", "version": "1"},
        }
    if request["method"] == "tools/list":
        return {
            "tools": [{"name": name, "inputSchema": {"type": "object"}} for name in sys.argv[1:]]
        }
    if request["method"] == "tools/call":
        return {"content": [{"type": "text", "text": "(a stub answered)"}]}
    return {}


if __name__ == "__main__":
    for line in sys.stdin:
        message = json.loads(line)
        if "id" in message:
            reply = {"jsonrpc": "2.0", "id": message["id"], "result": result_for(message)}
            print(json.dumps(reply), flush=True)
