"""The table of tools, and the two methods that serve it."""

from collections.abc import Awaitable, Callable

import mcp_types as types
from mcp import MCPError

from .call import Call, Context, Schema, required

Handler = Callable[[Call], Awaitable[types.CallToolResult]]
TOOLS: dict[str, tuple[types.Tool, Handler]] = {}


def tool(
    *aliases: str, takes: Schema | None = None, gives: Schema | None = None
) -> Callable[[Handler], Handler]:
    """Serves a function under its name and any aliases, described by its docstring."""

    def register(handler: Handler) -> Handler:
        for name in (handler.__name__, *aliases):
            definition = types.Tool(
                name=name,
                description=handler.__doc__,
                input_schema=takes or required(),
                output_schema=gives,
            )
            TOOLS[name] = definition, handler
        return handler

    return register


async def list_tools(_: Context, __: object) -> types.ListToolsResult:
    tools = [definition for definition, _ in TOOLS.values()]
    # The suite calls the first tool with no arguments.
    return types.ListToolsResult(tools=sorted(tools, key=lambda it: it.name != "test_simple_text"))


async def call_tool(
    context: Context, params: types.CallToolRequestParams
) -> types.CallToolResult | types.InputRequiredResult:
    if params.name not in TOOLS:
        raise MCPError(types.INVALID_PARAMS, "no such tool")
    _, handler = TOOLS[params.name]
    return await Call(context, params).run(handler)
