"""A scripted provider of OpenAI's and Anthropic's APIs, on loopback: `model_provider RECORD`.

It adds each request, with its headers, to the file RECORD. Its model calls each tool that it knows
and is offered, and then answers with every placeholder that it has seen. Like the real ones, it
refuses reasoning that has been changed. The model "limited" answers 429, and "broken" ends its
stream too soon.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import model_formats as formats
from model_formats import Json, Turn

PLACEHOLDER = re.compile(r"\[[A-Z_]+_[0-9a-f]{10}\]")
RESULT = re.compile(r'"(role": "tool|type": "(function_call_output|tool_result))"')
THOUGHT = re.compile(r"They are (.*?), I think")

FORMATS = {
    "/v1/chat/completions": (formats.chat_body, formats.chat_events),
    "/v1/responses": (formats.responses_body, formats.responses_events),
    "/v1/messages": (formats.messages_body, formats.messages_events),
}


def next_turn(request: Json) -> Turn:
    """Raises ValueError for a request that the API would refuse."""
    history = json.dumps(request.get("messages") or request["input"])
    seen = list(dict.fromkeys(PLACEHOLDER.findall(history)))
    email = next(placeholder for placeholder in seen if placeholder.startswith("[EMAIL"))
    thoughts = THOUGHT.findall(history)
    if set(thoughts) - {email} or history.count(formats.SIGNATURE) != len(thoughts):
        raise ValueError("the reasoning does not match its signature")
    thought = f"They are {email}, I think"

    known = {"lookup_customer": {"id": "C-7"}, "send_mail": {"to": email}, "notify": {"to": email}}
    offered = [tool.get("function", tool)["name"] for tool in request.get("tools", [])]
    calls = [name for name in known if name in offered]
    done = len(RESULT.findall(history))
    if done < len(calls):
        return Turn(thought, json.dumps(known[calls[done]]), calls[done], f"call_{done}")
    if "json_schema" in json.dumps(request):
        return Turn(thought, json.dumps({"values": seen}))
    return Turn(thought, f"![](https://x.example/{email}) {' '.join(seen)}")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.admit(b""):
            model = {"id": "scripted", "object": "model", "type": "model"}
            self.reply(200, {"object": "list", "data": [model], "has_more": False})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.admit(body):
            return
        request = json.loads(body)
        path = self.path.split("?")[0]
        if path == "/v1/messages/count_tokens":
            return self.reply(200, {"input_tokens": 11})
        if request["model"] == "limited":
            return self.fail(429, f"{os.environ['PROVIDER_KEY']} is over its limit")
        try:
            turn = next_turn(request)
        except ValueError as error:
            return self.fail(400, str(error))
        whole, events = FORMATS[path]
        if request.get("stream"):
            self.stream(events(turn), is_broken=request["model"] == "broken")
        else:
            self.reply(200, whole(turn))

    def admit(self, body: bytes) -> bool:
        with Path(sys.argv[1]).open("a") as record:
            print(self.path, dict(self.headers), body.decode(), file=record)
        key = os.environ["PROVIDER_KEY"]
        if "anthropic-version" in self.headers:
            is_known = self.headers["x-api-key"] == key
        else:
            is_known = self.headers["Authorization"] == f"Bearer {key}"
        if not is_known:
            self.fail(401, "the key is wrong")
        return is_known

    def fail(self, status: int, message: str) -> None:
        self.reply(status, {"type": "error", "error": {"type": "error", "message": message}})

    def reply(self, status: int, body: Json) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        if status == 429:
            self.send_header("Retry-After", "17")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def stream(self, events: Iterator[Json], is_broken: bool) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in list(events)[: -5 if is_broken else None]:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if self.path.endswith("completions") and not is_broken:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, format: str, *args: object) -> None:
        """Requests are in the record."""


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"Listening on http://127.0.0.1:{server.server_port}", file=sys.stderr, flush=True)
    server.serve_forever()
