"""A server as people deploy it: mounted in a web app, compressed, and behind a firewall.

It has Streamable HTTP at /mcp, which redirects to /mcp/, and HTTP+SSE at /old/sse.
Usage: hosted_server.py [CERTIFICATE KEY]
"""

import socket
import sys

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import Response
from starlette.routing import Mount
from starlette.types import ASGIApp, Receive, Scope, Send

server = MCPServer("hosted", log_level="WARNING")


class Form(BaseModel):
    name: str


@server.tool()
def revision(ctx: Context) -> str:
    """Says which revision the call came in."""
    return f"called in {ctx.protocol_version}"


@server.tool()
async def ask(ctx: Context) -> str:
    """Asks a question in a way that works only in the legacy era."""
    return str(await ctx.elicit("Who?", Form))


def behind_firewall(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            if "user-agent" not in headers or "accept-encoding" not in headers:
                return await Response(status_code=403)(scope, receive, send)
        await app(scope, receive, send)

    return guarded


def main() -> None:
    routes = [
        Mount("/mcp", server.streamable_http_app(streamable_http_path="/")),
        Mount("/old", server.sse_app()),
    ]
    app = Starlette(routes=routes, lifespan=lambda _: server.session_manager.run())
    certificate, key = sys.argv[1:] or (None, None)
    config = uvicorn.Config(
        behind_firewall(GZipMiddleware(app, minimum_size=1)),
        log_level="warning",
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )
    listener = socket.create_server(("127.0.0.1", 0))
    scheme = "https" if certificate else "http"
    print(f"Listening on {scheme}://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr)
    uvicorn.Server(config).run([listener])


main()
