"""The SDK's session and Memhold's on a real server. `make test-oldest-agents` runs this with openai-agents 0.20."""

import asyncio
import json

import openai
from agents import Agent, Model, OpenAIConversationsSession, OpenAIResponsesModel, RunConfig, Runner, function_tool
from openai.types.responses import Response, ResponseCompletedEvent

from memhold.client import AsyncMemoryClient
from memhold.integrations.openai_agents import MemholdSession
from tests.support.api import STORE_NAME, TOKENS, Api, ok
from tests.support.histories import said, texts_of
from tests.support.processes import run_server
from tests.support.scripted_model import scripted_model


def bound_token(server, store):
    api = Api.at(server.url)
    with api.http:
        return ok(api.post(TOKENS, memory_store=store, scope="ann"))["token"]


def test_the_session_gets_adds_pops_and_clears(server, store_name):
    async def use(client):
        session = OpenAIConversationsSession(openai_client=client)
        assert await session.get_items() == []
        assert await session.pop_item() is None

        sent = [str(number) for number in range(22)]
        await session.add_items(said(*sent))
        assert texts_of(await session.get_items()) == sent
        assert texts_of(await session.get_items(limit=3)) == sent[-3:]

        popped = await session.pop_item()
        assert texts_of([popped]) == sent[-1:]
        assert texts_of(await session.get_items()) == sent[:-1]
        await session.add_items([popped])
        assert texts_of(await session.get_items()) == sent

        cleared = session.session_id
        await session.clear_session()
        assert await session.get_items() == []
        assert [each["id"] for each in (await client.get("/conversations", cast_to=object))["data"]] == [
            session.session_id
        ]
        assert session.session_id != cleared

    async def main():
        async with openai.AsyncOpenAI(base_url=f"{server.url}/v1", api_key=bound_token(server, store_name)) as client:
            await use(client)

    asyncio.run(main())


@function_tool
def weather(city: str) -> str:
    """Tell the weather."""
    return f"Rain in {city}"


async def take_turn(model, server, token, conversation_id, text):
    """Return the conversation's id."""
    async with (
        openai.AsyncOpenAI(base_url=f"{server.url}/v1", api_key=token) as memory,
        openai.AsyncOpenAI(base_url=model.environment["OPENAI_BASE_URL"], api_key="unused") as inference,
    ):
        agent = Agent(name="Helper", model=OpenAIResponsesModel("scripted", inference), tools=[weather])
        session = OpenAIConversationsSession(conversation_id=conversation_id, openai_client=memory)
        await Runner.run(agent, text, session=session, run_config=RunConfig(tracing_disabled=True))
        return session.session_id


def gist(item):
    if "role" not in item:
        return item["type"], item["call_id"], item.get("output") or json.loads(item["arguments"])
    return item["role"], item["content"] if isinstance(item["content"], str) else item["content"][0]["text"]


def test_a_runner_remembers_tool_calls_across_turns_and_a_restart(tmp_path):
    with scripted_model(("weather", {"city": "Oslo"}), "It rains.", "Yes, take one.", "Oslo.") as model:
        with run_server(tmp_path) as server:
            api = Api.at(server.url)
            with api.http:
                api.create_store()
            token = bound_token(server, STORE_NAME)
            chat = asyncio.run(take_turn(model, server, token, None, "Weather in Oslo?"))
            asyncio.run(take_turn(model, server, token, chat, "Umbrella?"))
        with run_server(tmp_path) as server:
            asyncio.run(take_turn(model, server, token, chat, "Which city was that?"))

    assert [gist(item) for item in model.requests[-1]["input"]] == [
        ("user", "Weather in Oslo?"),
        ("function_call", "call_0", {"city": "Oslo"}),
        ("function_call_output", "call_0", "Rain in Oslo"),
        ("assistant", "It rains."),
        ("user", "Umbrella?"),
        ("assistant", "Yes, take one."),
        ("user", "Which city was that?"),
    ]


def test_memholds_session_shows_the_model_a_window_and_context_that_it_never_stores(server, store_name):
    async def talk(model):
        async with (
            AsyncMemoryClient(server.url, bound_token(server, store_name)) as memory,
            openai.AsyncOpenAI(base_url=model.environment["OPENAI_BASE_URL"], api_key="unused") as inference,
        ):
            agent = Agent(name="Helper", model=OpenAIResponsesModel("scripted", inference), tools=[weather])
            session = MemholdSession("chat", memory.bind(store=store_name), history_tokens=60)
            config = RunConfig(call_model_input_filter=session.recall_filter(), tracing_disabled=True)
            for text in ("I live in Oslo.", "Is it raining where I live?"):
                await Runner.run(agent, text, session=session, run_config=config)
            return await MemholdSession("chat", memory).get_items()

    with scripted_model("Noted.", ("weather", {"city": "Oslo"}), "It rains.") as model:
        stored = [gist(item) for item in asyncio.run(talk(model))]

    assert stored == [
        ("user", "I live in Oslo."),
        ("assistant", "Noted."),
        ("user", "Is it raining where I live?"),
        ("function_call", "call_1", {"city": "Oslo"}),
        ("function_call_output", "call_1", "Rain in Oslo"),
        ("assistant", "It rains."),
    ]
    first, second, third = ([gist(item) for item in request["input"]] for request in model.requests)
    context = second[1]
    assert "user: I live in Oslo." in context[1]
    assert (first, second, third) == (stored[:1], [stored[1], context, stored[2]], [stored[1], context, *stored[2:5]])


class StreamingModel(Model):
    get_response = None

    async def stream_response(self, system_instructions, input, *arguments, **options):
        self.input = input
        parts = [{"type": "output_text", "text": "Oslo.", "annotations": []}]
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": parts}
        response = Response.construct(id="resp_1", status="completed", output=[message])
        yield ResponseCompletedEvent(type="response.completed", response=response, sequence_number=0)


def test_a_streamed_run_does_not_store_the_context_either(server, store_name):
    async def talk():
        async with AsyncMemoryClient(server.url, server.token) as memory:
            earlier, session = (MemholdSession(chat, memory, store=store_name, scope="ann") for chat in "ab")
            await earlier.add_items(said("I live in Oslo."))
            config = RunConfig(call_model_input_filter=session.recall_filter(), tracing_disabled=True)
            run = Runner.run_streamed(
                Agent("Helper", model=model), "Where do I live?", session=session, run_config=config
            )
            async for _ in run.stream_events():
                pass
            return await session.get_items()

    model = StreamingModel()
    assert [gist(item) for item in asyncio.run(talk())] == [("user", "Where do I live?"), ("assistant", "Oslo.")]
    assert "user: I live in Oslo." in model.input[0]["content"]
