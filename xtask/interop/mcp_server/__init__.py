"""An MCP server on the official Python SDK, with the fixtures that the conformance suite names."""
