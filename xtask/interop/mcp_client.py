"""The official Python client, driven line by line as `xtask/src/interop/client.rs` describes.

Usage: mcp_client.py SETTINGS_JSON, with a token in INTENTGATE_TOKEN.
"""

import json
import os
import sys
from typing import Any

import anyio
import httpx2
import mcp_types as types
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

TIMEOUT_S = 20


async def perform(client: Client, method: str, params: dict[str, Any]) -> dict[str, Any]:
    reports: list[float] = []

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        reports.append(progress)

    methods: dict[str, Any] = {
        "tools/list": client.list_tools,
        "tools/call": client.call_tool,
        "resources/list": client.list_resources,
        "resources/read": client.read_resource,
        "prompts/list": client.list_prompts,
        "prompts/get": client.get_prompt,
    }
    if method == "tools/call":
        params["progress_callback"] = on_progress
    try:
        result = await methods[method](**params)
    except MCPError as error:
        return {"Err": repr(error.error)}
    wire = result.model_dump(mode="json", by_alias=True, exclude_none=True)
    return {"Ok": {"result": wire, "progress": len(reports), "version": client.protocol_version}}


async def main(settings: dict[str, Any], token: str) -> None:
    async def fill_form(context: object, params: object) -> types.ElicitResult:
        return types.ElicitResult.model_validate(settings["elicited"])

    async def ask_model(context: object, params: object) -> types.CreateMessageResult:
        return types.CreateMessageResult.model_validate(settings["sampled"])

    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=None, trust_env=False) as http,
        Client(
            streamable_http_client(settings["url"], http_client=http),
            mode="auto" if settings["modern"] else "legacy",
            elicitation_callback=fill_form,
            sampling_callback=ask_model,
            read_timeout_seconds=TIMEOUT_S,
        ) as client,
    ):
        async for line in anyio.wrap_file(sys.stdin):
            print(json.dumps(await perform(client, **json.loads(line))), flush=True)


if __name__ == "__main__":
    anyio.run(main, json.loads(sys.argv[1]), os.environ["INTENTGATE_TOKEN"])
