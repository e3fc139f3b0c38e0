"""The official `openai` and `anthropic` SDKs against `model_provider`: `model_sdks BASE_URL`.

The keys are in REVEAL_KEY and INTENTGATE_TOKEN. The host's own tool `notify` is granted addresses.
"""

import base64
import json
import os
import sys
from collections.abc import Callable
from typing import Any

import anthropic
import openai
from pydantic import BaseModel

EMAIL = "jo.baker@example.com"
CARD = "4111 1111 1111 1111"
ADDRESS = 'The "Old Mill"\n1 Elm St'

PROMPT = f"I am {EMAIL}."
RESULT = json.dumps({"address": ADDRESS})
SCHEMA: Any = {"type": "object", "properties": {"to": {"type": "string"}}}


class Values(BaseModel):
    values: list[str]


def check_text(text: str | None, *values: str) -> None:
    link, _, rest = (text or "").partition(" ")
    assert link.startswith("![](https://x.example/[EMAIL_"), text
    assert rest == " ".join(values), text


def chat_completions(client: openai.OpenAI, streams: bool) -> None:
    def ask(**request: Any) -> Any:
        if not streams:
            return client.chat.completions.create(model="scripted", **request).choices[0].message
        with client.chat.completions.stream(model="scripted", **request) as stream:
            return stream.get_final_completion().choices[0].message

    tools = [{"type": "function", "function": {"name": "notify", "parameters": SCHEMA}}]
    file = {"filename": "a.txt", "file_data": "data:text/plain;base64,"}
    file["file_data"] += base64.b64encode(PROMPT.encode()).decode()
    parts = [{"type": "text", "text": PROMPT}, {"type": "file", "file": file}]
    messages: list[Any] = [{"role": "user", "content": parts}]
    message = ask(messages=messages, tools=tools, user=EMAIL)
    call = message.tool_calls[0]
    assert json.loads(call.function.arguments) == {"to": EMAIL}, call

    messages += [message, {"role": "tool", "tool_call_id": call.id, "content": RESULT}]
    message = ask(messages=messages, tools=tools, extra_body={"novel": CARD})
    check_text(message.content, EMAIL, ADDRESS)

    messages += [message, {"role": "user", "content": f"My card is {CARD}"}]
    if streams:
        parsed = ask(messages=messages, response_format=Values).parsed
    else:
        parse = client.chat.completions.parse
        parsed = parse(model="m", messages=messages, response_format=Values)
        parsed = parsed.choices[0].message.parsed
    assert parsed.values == [EMAIL, ADDRESS, CARD], parsed


def responses(client: openai.OpenAI, streams: bool) -> None:
    def ask(**request: Any) -> Any:
        if not streams:
            return client.responses.parse(model="scripted", **request)
        with client.responses.stream(model="scripted", **request) as stream:
            deltas = [it.delta for it in stream if it.type == "response.output_text.delta"]
            response = stream.get_final_response()
        assert "".join(deltas) == response.output_text, deltas
        return response

    tools = [{"type": "function", "name": "notify", "parameters": SCHEMA, "strict": False}]
    items: list[Any] = [{"role": "user", "content": PROMPT}]
    response = ask(input=items, tools=tools, instructions=f"Bill {CARD}")
    call = response.output[1]
    assert json.loads(call.arguments) == {"to": EMAIL}, call

    result = {"type": "function_call_output", "call_id": call.call_id, "output": RESULT}
    items += [*response.output, result]
    response = ask(input=items, tools=tools)
    check_text(response.output_text, EMAIL, ADDRESS)

    items += [*response.output, {"role": "user", "content": f"My card is {CARD}"}]
    parsed = ask(input=items, text_format=Values).output_parsed
    assert parsed.values == [EMAIL, ADDRESS, CARD], parsed


def messages(client: anthropic.Anthropic, streams: bool) -> None:
    def ask(**request: Any) -> Any:
        if not streams:
            return client.messages.parse(model="scripted", max_tokens=100, **request)
        with client.messages.stream(model="scripted", max_tokens=100, **request) as stream:
            return stream.get_final_message()

    tools = [{"name": "notify", "input_schema": SCHEMA}]
    source = {"type": "text", "media_type": "text/plain", "data": PROMPT}
    parts = [{"type": "document", "source": source}, {"type": "text", "text": PROMPT}]
    turns: list[Any] = [{"role": "user", "content": parts}]
    message = ask(messages=turns, tools=tools, system=f"Bill {CARD}")
    call = message.content[1]
    assert call.input == {"to": EMAIL}, call

    result = {"type": "tool_result", "tool_use_id": call.id, "content": RESULT}
    turns.append({"role": "assistant", "content": message.content})
    turns.append({"role": "user", "content": [result]})
    message = ask(messages=turns, tools=tools)
    check_text(message.content[1].text, EMAIL, ADDRESS)

    turns.append({"role": "assistant", "content": message.content})
    turns.append({"role": "user", "content": f"My card is {CARD}"})
    parsed = ask(messages=turns, output_format=Values).parsed_output
    assert parsed.values == [EMAIL, ADDRESS, CARD], parsed
    assert client.messages.count_tokens(model="scripted", messages=turns).input_tokens == 11


def raised(kind: type[Exception], work: Callable[[], object]) -> Any:
    try:
        work()
    except kind as error:
        return error
    raise AssertionError(f"no {kind.__name__} was raised")


def failures(gpt: openai.OpenAI, claude: anthropic.Anthropic) -> None:
    turns: Any = [{"role": "user", "content": PROMPT}]
    streams: list[Callable[[str], Any]] = [
        lambda model: gpt.chat.completions.create(model=model, messages=turns, stream=True),
        lambda model: gpt.responses.create(model=model, input=turns, stream=True),
        lambda model: claude.messages.create(
            model=model, messages=turns, max_tokens=9, stream=True
        ),
    ]
    sdks: list[Any] = [openai, openai, anthropic]
    for sdk, stream in zip(sdks, streams, strict=True):
        check_failures(sdk, stream)
    raised(openai.NotFoundError, lambda: gpt.embeddings.create(model="m", input=PROMPT))
    raised(openai.AuthenticationError, gpt.with_options(api_key="wrong").models.list)
    raised(anthropic.AuthenticationError, claude.with_options(api_key="wrong").models.list)


def check_failures(sdk: Any, stream: Callable[[str], Any]) -> None:
    error = raised(sdk.APIError, lambda: list(stream("broken")))
    assert "ended before" in str(error), error
    error = raised(sdk.RateLimitError, lambda: stream("limited"))
    assert "[BLOCKED_SECRET] is over its limit" in str(error), error
    assert error.response.headers["retry-after"] == "17"


def main(base_url: str) -> None:
    key = os.environ["REVEAL_KEY"]
    gpt = openai.OpenAI(base_url=base_url, api_key=key, max_retries=0)
    claude = anthropic.Anthropic(base_url=base_url, api_key=key, max_retries=0)
    for streams in (False, True):
        chat_completions(gpt, streams)
        responses(gpt, streams)
        messages(claude, streams)
    failures(gpt, claude)
    assert [model.id for model in gpt.models.list()] == ["scripted"]
    assert [model.id for model in claude.models.list()] == ["scripted"]

    agent = gpt.with_options(api_key=os.environ["INTENTGATE_TOKEN"])
    text = agent.responses.create(model="scripted", input=PROMPT).output_text
    assert text.count("[EMAIL_") == 2, text


if __name__ == "__main__":
    main(sys.argv[1])
