"""Serves on a free loopback port, which it names on stderr, or on stdio."""

import argparse
import socket
import sys
import warnings
from typing import Any

import anyio
import mcp_types as types
import uvicorn
from mcp import MCPError
from mcp.server import Server
from mcp.server.context import CallNext, HandlerResult
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import ListenHandler
from mcp.shared.exceptions import MCPDeprecationWarning
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from . import catalog, prompts, questions, resources, tools  # noqa: F401 (they fill the catalog)
from .call import Context


async def acknowledge(_: Context, __: object) -> types.EmptyResult:
    return types.EmptyResult()


async def refuse_legacy(ctx: Context, call_next: CallNext) -> HandlerResult:
    if ctx.method == "initialize":
        requested = (ctx.params or {}).get("protocolVersion")
        data = {"supported": list(MODERN_PROTOCOL_VERSIONS), "requested": requested}
        raise MCPError(types.UNSUPPORTED_PROTOCOL_VERSION, "no handshake here", data)
    return await call_next(ctx)


def build(modern_only: bool) -> Server[Any]:
    server: Server[Any] = Server(
        "fixtures",
        version="1",
        on_list_tools=catalog.list_tools,
        on_call_tool=catalog.call_tool,
        on_list_prompts=prompts.list_prompts,
        on_get_prompt=prompts.get_prompt,
        on_completion=prompts.complete,
        on_list_resources=resources.list_resources,
        on_list_resource_templates=resources.list_templates,
        on_read_resource=resources.read_resource,
        on_subscribe_resource=acknowledge,
        on_unsubscribe_resource=acknowledge,
        on_set_logging_level=acknowledge,
        on_subscriptions_listen=ListenHandler(tools.CHANGES),
    )
    sealed_state = RequestStateSecurity.ephemeral()
    server.middleware.append(RequestStateBoundary(sealed_state, default_audience=server.name))
    if modern_only:
        server.middleware.append(refuse_legacy)
    return server


async def serve_stdio(server: Server[Any]) -> None:
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def serve_http(server: Server[Any]) -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"Listening on http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr)
    config = uvicorn.Config(server.streamable_http_app(), log_level="warning")
    uvicorn.Server(config).run([listener])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stdio", action="store_true")
    parser.add_argument("--modern-only", action="store_true", help="refuse `initialize`")
    flags = parser.parse_args()
    # Logging, sampling and roots are deprecated, but clients still use them.
    warnings.simplefilter("ignore", MCPDeprecationWarning)
    server = build(flags.modern_only)
    if flags.stdio:
        anyio.run(serve_stdio, server)
    else:
        serve_http(server)


main()
