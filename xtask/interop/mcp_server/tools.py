"""Tools that need nothing from the client."""

import json

import anyio
from mcp.server.subscriptions import InMemorySubscriptionBus, PromptsListChanged, ToolsListChanged
from mcp_types import CallToolResult

from .call import STRING, Call, Schema, required
from .catalog import tool
from .content import AUDIO, IMAGE, embedded, reply

CHANGES = InMemorySubscriptionBus()
PAUSE_S = 0.05

# The suite looks for each of these keywords in the listing.
EVERY_KEYWORD: Schema = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"address": {"$anchor": "addressDef", **required(street=STRING, city=STRING)}},
    "properties": {
        "address": {"$ref": "#/$defs/address"},
        "contactMethod": {**STRING, "enum": ["phone", "email"]},
        **dict.fromkeys(["name", "phone", "email"], STRING),
    },
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": required(contactMethod={"const": "phone"}),
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}


@tool()
async def test_simple_text(_: Call) -> CallToolResult:
    """Gives text."""
    return reply("plain words")


@tool()
async def test_image_content(_: Call) -> CallToolResult:
    """Gives an image."""
    return reply(IMAGE)


@tool()
async def test_audio_content(_: Call) -> CallToolResult:
    """Gives a sound."""
    return reply(AUDIO)


@tool()
async def test_embedded_resource(_: Call) -> CallToolResult:
    """Gives a resource."""
    return reply(embedded("test://embedded-resource"))


@tool()
async def test_multiple_content_types(_: Call) -> CallToolResult:
    """Gives text, an image and a resource."""
    return reply("three blocks", IMAGE, embedded("test://mixed-content-resource"))


@tool()
async def test_error_handling(_: Call) -> CallToolResult:
    """Always fails."""
    return reply("failed, as asked").model_copy(update={"is_error": True})


@tool("test_logging_tool")
async def test_tool_with_logging(call: Call) -> CallToolResult:
    """Logs three lines as it works."""
    for stage in ("started", "working", "finishing"):
        context = call.context
        await context.session.send_log_message("info", stage, related_request_id=context.request_id)
        await anyio.sleep(PAUSE_S)
    return reply("finished")


@tool()
async def test_tool_with_progress(call: Call) -> CallToolResult:
    """Reports progress three times."""
    for percent in (0, 50, 100):
        await call.context.session.report_progress(percent, 100)
        await anyio.sleep(PAUSE_S)
    return reply("finished")


@tool()
async def test_trigger_tool_change(_: Call) -> CallToolResult:
    """Tells listeners to list the tools again."""
    await CHANGES.publish(ToolsListChanged())
    return reply("announced")


@tool()
async def test_trigger_prompt_change(_: Call) -> CallToolResult:
    """Tells listeners to list the prompts again."""
    await CHANGES.publish(PromptsListChanged())
    return reply("announced")


@tool(takes=EVERY_KEYWORD)
async def json_schema_2020_12_tool(_: Call) -> CallToolResult:
    """Has a schema that a careless relay would simplify."""
    return reply("accepted")


@tool(takes=required(region={**STRING, "x-mcp-header": "Region"}))
async def route(call: Call) -> CallToolResult:
    """Takes an argument that is mirrored in a header."""
    return reply(f"routed to {call.argument('region')}")


@tool(gives=required(email=STRING, orders={"type": "integer"}))
async def customer(_: Call) -> CallToolResult:
    """Gives a record that holds personal data."""
    record = {"email": "jo.baker@example.com", "orders": 3}
    return reply(json.dumps(record)).model_copy(update={"structured_content": record})
