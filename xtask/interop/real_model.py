"""One exchange in each API with a real model behind the gateway: `real_model BASE_URL`.

The key is in REVEAL_KEY. A model this small copies well only what it has been shown how to copy.
"""

import os
import sys
from typing import Any

import anthropic
import openai

EMAIL = "jo.baker@example.com"

TURNS: Any = [
    {"role": "user", "content": "Repeat: Mail ann@example.org today"},
    {"role": "assistant", "content": "Mail ann@example.org today"},
    {"role": "user", "content": "Repeat: Mail bob@example.net today"},
    {"role": "assistant", "content": "Mail bob@example.net today"},
    {"role": "user", "content": f"Repeat: Mail {EMAIL} today"},
]


def main(base_url: str) -> None:
    key = os.environ["REVEAL_KEY"]
    gpt = openai.OpenAI(base_url=base_url, api_key=key)
    claude = anthropic.Anthropic(base_url=base_url, api_key=key)
    request: Any = {"model": "small", "extra_body": {"temperature": 0}}

    answers = []
    with gpt.chat.completions.stream(messages=TURNS, max_tokens=30, **request) as chat:
        answers.append(chat.get_final_completion().choices[0].message.content)
    items: Any = [{"type": "message", **turn} for turn in TURNS]
    events = gpt.responses.create(input=items, max_output_tokens=30, stream=True, **request)
    answers.append("".join(it.delta for it in events if it.type == "response.output_text.delta"))
    with claude.messages.stream(messages=TURNS, max_tokens=30, **request) as messages:
        answers.append(messages.get_final_text())
    assert all(EMAIL in str(answer) for answer in answers), answers

    # This shows what the model itself wrote.
    agent = gpt.with_options(api_key=os.environ["INTENTGATE_TOKEN"])
    written = agent.chat.completions.create(messages=TURNS, max_tokens=30, **request)
    assert "[EMAIL_" in written.choices[0].message.content, written


if __name__ == "__main__":
    main(sys.argv[1])
