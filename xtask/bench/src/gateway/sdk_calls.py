"""Prints how many calls a second the published Python SDK makes, one at a time.

Usage: sdk_calls.py URL SECONDS EXPECTED_TEXT, with a token in INTENTGATE_TOKEN.
"""

import os
import sys
from time import perf_counter

from intentgate import Gateway


def call(gateway: Gateway, expected: str) -> None:
    result = gateway.tool_call("read_invoice", {"invoice": "INV-1042"})
    if result.content[0].text != expected:
        sys.exit(f"wrong result: {result}")


def main(url: str, seconds: float, expected: str) -> None:
    with Gateway(url, os.environ["INTENTGATE_TOKEN"]) as gateway:
        call(gateway, expected)
        calls, started = 0, perf_counter()
        while perf_counter() - started < seconds:
            call(gateway, expected)
            calls += 1
        print(calls / (perf_counter() - started))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), sys.argv[3])
