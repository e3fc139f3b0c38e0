"""Three fixed resources and a template."""

import json
import re

import mcp_types as types
from mcp import MCPError

from .call import Context
from .content import IMAGE, document

FIXED: list[types.TextResourceContents | types.BlobResourceContents] = [
    document("test://static-text", "a fixed document"),
    document("test://watched-resource", "a document to subscribe to"),
    types.BlobResourceContents(uri="test://static-binary", blob=IMAGE.data, mime_type="image/png"),
]
TEMPLATE = "test://template/{id}/data"


async def list_resources(_: Context, __: object) -> types.ListResourcesResult:
    resources = [
        types.Resource(
            uri=each.uri,
            name=each.uri.removeprefix("test://"),
            description="Never changes.",
            mime_type=each.mime_type,
        )
        for each in FIXED
    ]
    return types.ListResourcesResult(resources=resources)


async def list_templates(_: Context, __: object) -> types.ListResourceTemplatesResult:
    template = types.ResourceTemplate(uri_template=TEMPLATE, name="record")
    return types.ListResourceTemplatesResult(resource_templates=[template])


async def read_resource(
    _: Context, params: types.ReadResourceRequestParams
) -> types.ReadResourceResult:
    contents = [each for each in FIXED if each.uri == params.uri]
    if found := re.fullmatch(TEMPLATE.format(id=r"(?P<id>\w+)"), params.uri):
        contents = [document(params.uri, json.dumps(found.groupdict()), "application/json")]
    if not contents:
        raise MCPError(types.INVALID_PARAMS, "no such resource", {"uri": params.uri})
    return types.ReadResourceResult(contents=contents)
