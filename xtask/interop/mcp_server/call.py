"""One call of a tool or prompt, which can put questions to a client of either era."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import mcp_types as types
from mcp import MCPError
from mcp.server import ServerRequestContext
from mcp.shared.message import ServerMessageMetadata
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

Context = ServerRequestContext[Any]
Result = TypeVar("Result")
Schema = dict[str, Any]
STRING: Schema = {"type": "string"}

# For each question: the capability that it needs, and its answer.
KINDS: dict[str, tuple[str, type[types.InputResponse]]] = {
    "elicitation/create": ("elicitation", types.ElicitResult),
    "sampling/createMessage": ("sampling", types.CreateMessageResult),
    "roots/list": ("roots", types.ListRootsResult),
}


def required(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def form(message: str, schema: Schema) -> types.InputRequest:
    params = types.ElicitRequestFormParams(message=message, requested_schema=schema)
    return types.ElicitRequest(params=params)


def sample(prompt: str) -> types.InputRequest:
    message = types.SamplingMessage(role="user", content=types.TextContent(text=prompt))
    params = types.CreateMessageRequestParams(messages=[message], max_tokens=100)
    return types.CreateMessageRequest(params=params)


@dataclass
class Unanswered(Exception):
    """Ends a round. The client repeats the call with its answers."""

    result: types.InputRequiredResult


@dataclass
class Call:
    context: Context
    params: types.CallToolRequestParams | types.GetPromptRequestParams

    def argument(self, name: str) -> str:
        value = (self.params.arguments or {}).get(name)
        if not isinstance(value, str):
            raise MCPError(types.INVALID_PARAMS, f"{name} must be a string")
        return value

    def can_answer(self, question: types.InputRequest) -> bool:
        capability, _ = KINDS[question.method]
        return getattr(self.context.session.client_capabilities, capability, None) is not None

    async def ask(self, state: str | None = None, **questions: types.InputRequest) -> str:
        """The client's answers as JSON. A modern client must also return `state`."""
        missing = [KINDS[q.method][0] for q in questions.values() if not self.can_answer(q)]
        answers: Mapping[str, types.InputResponse] = self.params.input_responses or {}
        if self.params.request_state != state or not questions.keys() <= answers.keys():
            if missing:
                data: Schema = {"requiredCapabilities": {name: {} for name in missing}}
                raise MCPError(types.MISSING_REQUIRED_CLIENT_CAPABILITY, "cannot ask", data)
            if self.context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                raise Unanswered(
                    types.InputRequiredResult(input_requests=questions, request_state=state)
                )
            answers = {key: await self.send(question) for key, question in questions.items()}
        return " ".join(answers[key].model_dump_json(exclude_none=True) for key in questions)

    async def send(self, question: types.InputRequest) -> types.InputResponse:
        _, answer = KINDS[question.method]
        on_this_stream = ServerMessageMetadata(related_request_id=self.context.request_id)
        return await self.context.session.send_request(question, answer, metadata=on_this_stream)

    async def run(
        self, handler: Callable[["Call"], Awaitable[Result]]
    ) -> Result | types.InputRequiredResult:
        try:
            return await handler(self)
        except Unanswered as unanswered:
            return unanswered.result
