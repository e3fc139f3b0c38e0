"""One run of an OpenAI Agents SDK agent: `stock_agent MCP_URL PROMPT`. It prints the final answer.

The token is in INTENTGATE_TOKEN, and the model's address in OPENAI_BASE_URL. With
`--default-timeouts` after the prompt, every setting of the SDK keeps its default.
"""

import asyncio
import os
import sys

from agents import Agent, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp

# The SDK's 5 seconds are too few for a machine that is busy with other tests.
TIMEOUT_S = 60


def server_at(url: str) -> MCPServerStreamableHttp:
    headers = {"Authorization": f"Bearer {os.environ['INTENTGATE_TOKEN']}"}
    if "--default-timeouts" in sys.argv[3:]:
        return MCPServerStreamableHttp({"url": url, "headers": headers})
    return MCPServerStreamableHttp(
        {"url": url, "headers": headers, "timeout": TIMEOUT_S},
        client_session_timeout_seconds=TIMEOUT_S,
    )


async def run(url: str, prompt: str) -> str:
    gateway = server_at(url)
    async with gateway:
        result = await Runner.run(Agent(name="Support", mcp_servers=[gateway]), prompt)
    return result.final_output_as(str)


if __name__ == "__main__":
    set_tracing_disabled(True)
    print(asyncio.run(run(sys.argv[1], sys.argv[2])))
