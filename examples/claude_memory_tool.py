"""Claude with its memory tool, whose files are one user's entries in Memhold.

Needs `memhold[anthropic]`, a running server, and MEMHOLD_URL, MEMHOLD_TOKEN and ANTHROPIC_API_KEY:

    python examples/claude_memory_tool.py ann "Remember that I am allergic to peanuts."
    python examples/claude_memory_tool.py ann "What should I avoid at dinner?"
"""

import argparse
import os
from contextlib import suppress

from anthropic import Anthropic

from memhold.client import MemoryClient
from memhold.errors import AlreadyExists
from memhold.integrations.anthropic import MemoryTool

STORE = "main.default.agent_memory"


def main(user: str, message: str, model: str) -> None:
    with MemoryClient(os.environ["MEMHOLD_URL"], os.environ["MEMHOLD_TOKEN"]) as client:
        with suppress(AlreadyExists):
            client.create_store(STORE)
        runner = Anthropic().beta.messages.tool_runner(
            model=model,
            max_tokens=2048,
            messages=[{"role": "user", "content": message}],
            tools=[MemoryTool(client, store=STORE, scope=user)],
        )
        print("".join(block.text for block in runner.until_done().content if block.type == "text"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("user")
    parser.add_argument("message")
    parser.add_argument("--model", default="claude-sonnet-5-6")
    main(**vars(parser.parse_args()))
