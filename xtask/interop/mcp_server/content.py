"""The blocks that tools, prompts and resources are made of."""

import base64
import io
import struct
import wave
import zlib

import mcp_types as types


def one_pixel_png() -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(b"\0\x80"), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def silent_wav() -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16))
    return file.getvalue()


IMAGE = types.ImageContent(data=base64.b64encode(one_pixel_png()).decode(), mime_type="image/png")
AUDIO = types.AudioContent(data=base64.b64encode(silent_wav()).decode(), mime_type="audio/wav")


def text(words: str) -> types.TextContent:
    return types.TextContent(text=words)


def document(uri: str, words: str, mime_type: str = "text/plain") -> types.TextResourceContents:
    return types.TextResourceContents(uri=uri, text=words, mime_type=mime_type)


def embedded(uri: str) -> types.EmbeddedResource:
    return types.EmbeddedResource(resource=document(uri, "an embedded document"))


def reply(*blocks: types.ContentBlock | str) -> types.CallToolResult:
    return types.CallToolResult(content=[text(b) if isinstance(b, str) else b for b in blocks])
