"""An agent that remembers across conversations. It appends each turn, and calls `recall` before the next.

Needs `openai`, a running server, and MEMHOLD_URL, MEMHOLD_TOKEN and OPENAI_API_KEY:

    python examples/remembering_agent.py ann chat-1 "I am allergic to peanuts."
    python examples/remembering_agent.py ann chat-2 "What am I allergic to?"
"""

import argparse
import os
from contextlib import suppress

from openai import OpenAI

from memhold.client import MemoryClient
from memhold.errors import AlreadyExists

STORE = "main.default.agent_memory"
MODEL = os.environ.get("OPENAI_MODEL", "gpt-5")


def reply(memory: MemoryClient, openai: OpenAI, chat: str, message: str) -> str:
    conversation = memory.create_conversation(external_id=chat).id
    recalled = memory.recall(message, max_tokens=1000, conversation_id=conversation, history_tokens=4000)
    context = [{"role": "user", "content": recalled.context}] if recalled.context else []
    asked = {"role": "user", "content": message}
    response = openai.responses.create(model=MODEL, input=[*recalled.items, *context, asked])
    memory.create_items(conversation, [asked, *(item.to_dict() for item in response.output)])
    return response.output_text


def main(user: str, chat: str, message: str) -> None:
    with MemoryClient(os.environ["MEMHOLD_URL"], os.environ["MEMHOLD_TOKEN"]) as client, OpenAI() as openai:
        with suppress(AlreadyExists):
            client.create_store(STORE)
        print(reply(client.bind(store=STORE, scope=user), openai, chat, message))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for argument in ("user", "chat", "message"):
        parser.add_argument(argument)
    main(**vars(parser.parse_args()))
