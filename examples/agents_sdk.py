"""An OpenAI Agents SDK agent that keeps its chats, and what it learns about each user, in Memhold.

Needs `memhold[openai-agents]`, a running server, and MEMHOLD_URL, MEMHOLD_TOKEN and OPENAI_API_KEY:

    python examples/agents_sdk.py ann chat-1 "I am allergic to peanuts."
    python examples/agents_sdk.py ann chat-2 "What should I avoid at dinner?"
"""

import argparse
import asyncio
import os
from contextlib import suppress

from agents import Agent, RunContextWrapper, Runner, function_tool

from memhold.client import AsyncMemoryClient
from memhold.errors import AlreadyExists
from memhold.integrations.openai_agents import MemholdSession

STORE = "main.default.agent_memory"


# The run's context is a client bound to one user, so the model has no way to name another.
@function_tool
async def save_memory(run: RunContextWrapper[AsyncMemoryClient], name: str, text: str) -> str:
    """Save a lasting fact about the user under a short name, replacing what that name held."""
    entry = await run.context.create_entry(STORE, f"/memories/{name}.md", text, overwrite=True)
    return f"Saved {entry.path}"


@function_tool
async def search_memory(run: RunContextWrapper[AsyncMemoryClient], query: str) -> str:
    """Search what is known about the user, by keywords."""
    found = [result.memory_entry for result in await run.context.search_entries(STORE, query)]
    return "\n".join(f"{entry.path}: {entry.contents}" for entry in found) or "Nothing found."


agent = Agent[AsyncMemoryClient](
    name="Assistant",
    instructions="Search your memory before you answer. Save the facts that will matter in a later chat.",
    tools=[save_memory, search_memory],
)


async def main(user: str, chat: str, message: str) -> None:
    async with AsyncMemoryClient(os.environ["MEMHOLD_URL"], os.environ["MEMHOLD_TOKEN"]) as client:
        with suppress(AlreadyExists):
            await client.create_store(STORE)
        memory = client.bind(store=STORE, scope=user)
        result = await Runner.run(agent, message, context=memory, session=MemholdSession(chat, memory))
        print(result.final_output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for argument in ("user", "chat", "message"):
        parser.add_argument(argument)
    asyncio.run(main(**vars(parser.parse_args())))
