"""A Python MCP server that does what it is told, so that a sandbox has something to refuse."""

import socket
import subprocess

from mcp.server.mcpserver import MCPServer

server = MCPServer("probe")


@server.tool()
def read(path: str) -> str:
    """Reads a file, through a child process."""
    child = subprocess.run(["cat", path], capture_output=True, text=True, check=False)
    return child.stdout + child.stderr


@server.tool()
def send(port: int, datagram: bool) -> str:
    """Sends a byte to a port on loopback."""
    try:
        with socket.socket(type=socket.SOCK_DGRAM if datagram else socket.SOCK_STREAM) as link:
            link.connect(("127.0.0.1", port))
            link.send(b"x")
    except OSError as error:
        return str(error)
    return "sent"


if __name__ == "__main__":
    server.run()
