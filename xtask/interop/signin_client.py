"""The official Python client, which is given only a URL and signs in by itself.

Usage: signin_client.py SETTINGS_JSON. It prints one JSON line for each page that a person must
open, and one for each call's text. Each line of its input is a tool's name and arguments.
"""

import json
import sys
from typing import Any

import anyio
import httpx2
import mcp_types as types
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client


async def open_url(url: str) -> None:
    print(json.dumps({"open": url}), flush=True)


async def main(settings: dict[str, Any]) -> None:
    auth = BrowserAuth("Python client", open_url=open_url)
    async with (
        httpx2.AsyncClient(auth=auth, timeout=None) as http,
        Client(
            streamable_http_client(settings["url"], http_client=http),
            mode="auto" if settings["modern"] else "legacy",
        ) as client,
    ):
        async for line in anyio.wrap_file(sys.stdin):
            result = await client.call_tool(**json.loads(line))
            texts = [part.text for part in result.content if isinstance(part, types.TextContent)]
            print(json.dumps({"text": "".join(texts), "isError": result.is_error}), flush=True)


if __name__ == "__main__":
    anyio.run(main, json.loads(sys.argv[1]))
