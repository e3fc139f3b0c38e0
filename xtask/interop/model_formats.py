"""How each model API writes one answer, whole and as a stream of events."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

# Small enough to cut every placeholder.
PIECE_LEN = 3

SIGNATURE = "c2lnbmVkIGJ5IHRoZSBwcm92aWRlcg=="


@dataclass
class Turn:
    """What the model writes: some reasoning, and then a text or the arguments of `tool`."""

    thought: str
    text: str
    tool: str | None = None
    call_id: str = "call_0"

    def pieces(self) -> list[str]:
        return [self.text[at : at + PIECE_LEN] for at in range(0, len(self.text), PIECE_LEN)]


def chat_body(turn: Turn) -> Json:
    message: Json = {"role": "assistant", "content": turn.text}
    if turn.tool:
        function = {"name": turn.tool, "arguments": turn.text}
        call = {"id": turn.call_id, "type": "function", "function": function}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
    reason = "tool_calls" if turn.tool else "stop"
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18},
    }


def chat_events(turn: Turn) -> Iterator[Json]:
    body = chat_body(turn)
    head = {**body, "object": "chat.completion.chunk", "usage": None}

    def chunk(delta: Json, reason: str | None = None) -> Json:
        return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    yield chunk({"role": "assistant"})
    if turn.tool:
        function = {"name": turn.tool, "arguments": ""}
        call = {"index": 0, "id": turn.call_id, "type": "function", "function": function}
        yield chunk({"tool_calls": [call]})
    for piece in turn.pieces():
        arguments = {"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}
        yield chunk(arguments if turn.tool else {"content": piece})
    yield chunk({}, body["choices"][0]["finish_reason"])
    yield {**head, "choices": [], "usage": body["usage"]}


def responses_body(turn: Turn) -> Json:
    summary = [{"type": "summary_text", "text": turn.thought}]
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": summary}
    part = {"type": "output_text", "text": turn.text, "annotations": []}
    item: Json = {"type": "message", "role": "assistant", "content": [part]}
    if turn.tool:
        item = {"type": "function_call", "name": turn.tool, "arguments": turn.text}
        item["call_id"] = turn.call_id
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": "scripted",
        "status": "completed",
        "error": None,
        "output": [
            {**reasoning, "encrypted_content": SIGNATURE},
            {**item, "id": f"item_{turn.call_id}", "status": "completed"},
        ],
        "usage": {
            "input_tokens": 11,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": 7,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": 18,
        },
    }


def responses_events(turn: Turn) -> Iterator[Json]:
    body = responses_body(turn)
    reasoning, item = body["output"]
    place = {"item_id": item["id"], "output_index": 1}
    events: list[tuple[str, Json]] = [
        ("created", {"response": {**body, "status": "in_progress", "output": [], "usage": None}}),
        ("output_item.added", {"output_index": 0, "item": reasoning}),
        ("output_item.done", {"output_index": 0, "item": reasoning}),
    ]
    if turn.tool:
        events.append(("output_item.added", {"output_index": 1, "item": {**item, "arguments": ""}}))
        events += [("function_call_arguments.delta", {**place, "delta": p}) for p in turn.pieces()]
        events.append(("function_call_arguments.done", {**place, "arguments": turn.text}))
    else:
        part = item["content"][0]
        place |= {"content_index": 0, "logprobs": []}
        events.append(("output_item.added", {"output_index": 1, "item": {**item, "content": []}}))
        events.append(("content_part.added", {**place, "part": {**part, "text": ""}}))
        events += [("output_text.delta", {**place, "delta": piece}) for piece in turn.pieces()]
        events.append(("output_text.done", {**place, "text": turn.text}))
        events.append(("content_part.done", {**place, "part": part}))
    events.append(("output_item.done", {"output_index": 1, "item": item}))
    events.append(("completed", {"response": body}))
    for number, (kind, members) in enumerate(events):
        yield {"type": f"response.{kind}", "sequence_number": number, **members}


def messages_body(turn: Turn) -> Json:
    block: Json = {"type": "text", "text": turn.text}
    if turn.tool:
        arguments = json.loads(turn.text)
        block = {"type": "tool_use", "id": turn.call_id, "name": turn.tool, "input": arguments}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [{"type": "thinking", "thinking": turn.thought, "signature": SIGNATURE}, block],
        "stop_reason": "tool_use" if turn.tool else "end_turn",
        "usage": {"input_tokens": 11, "output_tokens": 7},
    }


def messages_events(turn: Turn) -> Iterator[Json]:
    body = messages_body(turn)
    thinking, block = body["content"]
    thoughts = [
        {"type": "thinking_delta", "thinking": turn.thought},
        {"type": "signature_delta", "signature": SIGNATURE},
    ]
    if turn.tool:
        block = {**block, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in turn.pieces()]
    else:
        block = {**block, "text": ""}
        deltas = [{"type": "text_delta", "text": piece} for piece in turn.pieces()]

    yield {"type": "message_start", "message": {**body, "content": [], "stop_reason": None}}
    yield {"type": "ping"}
    blocks = [({**thinking, "thinking": "", "signature": ""}, thoughts), (block, deltas)]
    for index, (start, pieces) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in pieces:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": body["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 7}}
    yield {"type": "message_stop"}
