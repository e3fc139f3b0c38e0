"""A scripted stand-in for OpenAI's Responses API, on loopback.

The user's message is a JSON list of tool calls. The model makes them in turn, and then answers with
the JSON list of their outputs. It repeats a call when its output says to. Like the real API, it
refuses a request with a badly named tool.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


def next_item(request: Json) -> Json:
    """Raises ValueError for a request that the API would refuse, or that lacks a needed tool."""
    offered = [tool["name"] for tool in request.get("tools", [])]
    for name in offered:
        if not TOOL_NAME.fullmatch(name):
            raise ValueError(f"the tool name {name!r} does not match ^{TOOL_NAME.pattern}$")

    history = request["input"]
    calls = json.loads(history[0]["content"])
    outputs = [item["output"] for item in history if item.get("type") == "function_call_output"]
    done = sum("repeat the call later" not in json.dumps(output) for output in outputs)
    if done == len(calls):
        text = {"type": "output_text", "text": json.dumps(outputs), "annotations": []}
        return {"type": "message", "id": "msg", "role": "assistant", "content": [text]}

    name = calls[done]["name"]
    if name not in offered:
        raise ValueError(f"the script needs {name!r}, and the tools are {offered}")
    arguments = json.dumps(calls[done]["arguments"])
    return {
        "type": "function_call",
        "call_id": f"call_{len(outputs)}",
        "name": name,
        "arguments": arguments,
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            output = [next_item(request)]
        except ValueError as error:
            self.reply(400, {"error": {"type": "invalid_request_error", "message": str(error)}})
        else:
            self.reply(
                200, {"id": "resp", "object": "response", "status": "completed", "output": output}
            )

    def reply(self, status: int, body: Json) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged."""


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"Listening on http://127.0.0.1:{server.server_port}", file=sys.stderr, flush=True)
    server.serve_forever()
