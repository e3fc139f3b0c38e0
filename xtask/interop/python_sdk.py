"""The published Python SDK against a running gateway.

Usage: python_sdk.py URL FILE, with a token for `read_*` and four calls in INTENTGATE_TOKEN.
"""

import os
import sys
from pathlib import Path

from intentgate import BudgetError, CapabilityError, Gateway, IntentGateError, attenuate


def reads(gateway: Gateway, note: Path) -> None:
    result = gateway.tool_call("read_text_file", {"path": str(note)}, intent_prompt="Read it")
    texts = [block.text for block in result.content]
    allowed = result.intentgate is not None and result.intentgate.decision == "allow"
    if texts != [note.read_text(encoding="utf-8")] or not allowed:
        sys.exit(f"wrong result: {result}")


def is_refused(gateway: Gateway, tool: str, note: Path, expected: type[IntentGateError]) -> None:
    try:
        result = gateway.tool_call(tool, {"path": str(note), "content": "overwritten"})
    except expected:
        return
    sys.exit(f"{tool} gave {result} instead of {expected.__name__}")


def main(url: str, note: Path, token: str) -> None:
    narrower = attenuate(token, add_tools=["read_text_file"], max_calls=1, expires_in_seconds=600)
    with Gateway(url, token) as parent, Gateway(url, narrower) as child:
        reads(parent, note)
        is_refused(parent, "write_file", note, CapabilityError)

        is_refused(child, "read_file", note, CapabilityError)
        reads(child, note)
        is_refused(child, "read_text_file", note, BudgetError)

        reads(parent, note)
        reads(parent, note)
        is_refused(parent, "read_text_file", note, BudgetError)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), os.environ["INTENTGATE_TOKEN"])
