"""`MemholdSession`, alone and under the Agents SDK's runner."""

import asyncio

import pytest
from agents import Agent, OpenAIConversationsSession, Runner, SQLiteSession, function_tool
from agents.extensions.memory import EncryptedSession
from agents.testing import ScriptedModel, assistant_message, function_call
from openai import AsyncOpenAI, DefaultAsyncHttpxClient

from memhold.client import AsyncMemoryClient
from memhold.errors import InvalidParameter
from memhold.integrations.openai_agents import MemholdSession
from tests.support.api import STORE_NAME
from tests.support.clients import after, answer, lose_reply

pytestmark = pytest.mark.anyio

ODD_ITEMS = [
    {"role": "user", "content": "plain"},
    {"role": "assistant", "content": "", "id": None, "status": None, "type": None},
    {"type": "message", "role": "assistant", "id": "msg_1", "status": "incomplete", "content": []},
    {"type": "message", "role": "assistant", "id": "msg_1", "status": "completed", "content": "the same id"},
    {"type": "function_call", "id": "__fake_id__", "call_id": "c", "name": "f", "arguments": "{}", "provider_data": {}},
    {"type": "function_call", "id": "functions.f:0/é", "call_id": "d", "name": "f", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "c", "output": "42"},
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": None},
    {"type": "of_the_future", "content": "left as it is", "copy": {"n": 2**70}},
]


def messages(count, text=""):
    return [{"role": "user", "content": f"{text}{number}"} for number in range(count)]


async def test_a_session_is_found_by_the_apps_id_within_one_scope(open_session):
    await open_session().add_items(messages(2))
    assert await open_session().get_items() == messages(2)
    assert await open_session("chat-17").get_items() == await open_session(scope="bob").get_items() == []


async def test_items_come_back_exactly_as_added_even_when_their_ids_repeat(open_session):
    for _ in range(2):
        await open_session().add_items(ODD_ITEMS)
    assert await open_session().get_items() == ODD_ITEMS * 2


async def test_other_clients_see_ordinary_items(network, open_session):
    session = open_session()
    await session.add_items([ODD_ITEMS[0], ODD_ITEMS[7]])
    message, reasoning = (item.model_dump() for item in network.client().list_items(await session.conversation_id()))
    assert message.pop("id").startswith("msg_")
    parts = [{"type": "input_text", "text": "plain"}]
    assert message == {"type": "message", "role": "user", "status": "completed", "content": parts}
    assert reasoning == ODD_ITEMS[7]


async def test_400_items_load_in_four_pages_and_the_newest_in_one(network, open_session):
    await open_session().add_items(messages(400))
    network.requests.clear()
    session = open_session()
    assert await session.get_items() == messages(400)
    assert [request.method for request in network.requests] == ["POST"] + ["GET"] * 4
    assert await session.get_items(3) == messages(400)[-3:]
    assert len(network.requests) == 6
    assert await open_session(session_settings={"limit": 150}).get_items() == messages(400)[-150:]
    assert await session.get_items(0) == []


async def test_the_stock_session_reads_the_same_400_items_in_twenty_requests(server, store_name):
    async with AsyncMemoryClient(server.url, server.token) as client:
        session = MemholdSession("chat", client, store=store_name, scope="ann")
        await session.add_items(messages(400))
        conversation = await session.conversation_id()
    requests = []

    async def count(request):
        requests.append(request)

    http = DefaultAsyncHttpxClient(event_hooks={"request": [count]})
    async with AsyncOpenAI(base_url=f"{server.url}/v1", api_key=server.token, http_client=http) as openai:
        items = await OpenAIConversationsSession(conversation_id=conversation, openai_client=openai).get_items()
    assert (len(items), items[-1]["content"][0]["text"], len(requests)) == (400, "399", 20)


async def test_an_append_whose_reply_is_lost_is_stored_once(network, open_session):
    network.faults = [lose_reply, None, lose_reply]
    await open_session().add_items(messages(2))
    assert await open_session().get_items() == messages(2)


async def test_large_items_are_split_over_requests(open_session):
    session, large = open_session(), messages(3, "x" * 1_000_000)
    await session.add_items(large)
    assert await session.get_items() == large


async def test_a_cancelled_append_of_several_requests_is_finished(network, open_session):
    session = open_session()
    append = asyncio.create_task(session.add_items(messages(90)))
    # The refusal makes the append pause, after its first 40 items, which is where a cancellation takes effect.
    network.faults = [None, after(append.cancel), answer(429)]
    with pytest.raises(asyncio.CancelledError):
        await append
    assert await session.get_items() == messages(90)


async def test_two_who_pop_at_once_get_different_items(network, open_session):
    session = open_session()
    await session.add_items(messages(2))
    conversation, rival = await session.conversation_id(), network.client()
    newest = list(rival.list_items(conversation))[-1].id
    network.faults = [None, after(lambda: rival.delete_item(conversation, newest))]
    assert [await session.pop_item(), await session.pop_item()] == [messages(1)[0], None]


async def test_a_session_goes_on_empty_after_a_clear_or_an_erase_from_elsewhere(network, open_session):
    session = open_session()
    await session.add_items(messages(2))
    await open_session().clear_session()
    assert await session.get_items() == []
    network.client().erase_scope(STORE_NAME, "ann")
    await session.add_items(messages(1))
    assert await open_session().get_items() == messages(1)


@pytest.mark.parametrize("missing", [{"session_id": None}, {"session_id": ""}, {"scope": None}, {"scope": ""}])
async def test_a_missing_id_is_refused(open_session, missing):
    with pytest.raises(InvalidParameter):
        await open_session(**missing).get_items()


async def test_the_model_sees_what_it_would_with_the_sdks_own_session(open_session):
    @function_tool
    def double(number: int) -> int:
        return 2 * number

    async def inputs(session):
        calls = [function_call("double", {"number": number}, call_id=f"call_{number}") for number in range(25)]
        model = ScriptedModel([calls, *([assistant_message(text)] for text in ("Done.", "Again.", "Bye."))])
        for question in ("Double these.", "And?", "Thanks."):
            await Runner.run(Agent("doubler", model=model, tools=[double]), question, session=session)
        return [call.input for call in model.calls]

    ours = await inputs(open_session())
    assert ours == await inputs(SQLiteSession("chat-7"))
    assert len(ours[-1]) == 55


def test_one_session_serves_an_app_that_starts_an_event_loop_for_each_turn(server, store_name):
    session = MemholdSession("chat", AsyncMemoryClient(server.url, server.token), store=store_name, scope="ann")
    asyncio.run(session.add_items(messages(2)))
    assert asyncio.run(session.get_items()) == messages(2)


@pytest.mark.filterwarnings("ignore:asynchronous generator .* was scheduled after loop.shutdown_asyncgens")
def test_one_session_serves_run_sync_on_the_loop_that_it_reuses(server, store_name):
    session = MemholdSession("chat", AsyncMemoryClient(server.url, server.token), store=store_name, scope="ann")
    model = ScriptedModel([[assistant_message("One.")], [assistant_message("Two.")]])
    with asyncio.Runner():
        for question in ("First?", "Second?"):
            Runner.run_sync(Agent("counter", model=model), question, session=session)
    assert len(model.calls[-1].input) == 3


def test_calls_may_overlap_in_each_of_several_event_loops(server, store_name):
    session = MemholdSession("chat", AsyncMemoryClient(server.url, server.token), store=store_name, scope="ann")

    async def turn():
        await asyncio.gather(session.add_items(messages(1)), session.add_items(messages(1)))
        return len(await session.get_items())

    assert [asyncio.run(turn()) for _ in range(2)] == [2, 4]


async def test_encrypted_session_can_wrap_it(open_session, rig):
    session = EncryptedSession("chat-7", open_session(), encryption_key="a key of the app's own")
    items = [{"role": "user", "content": "quokka"}, {"role": "assistant", "content": "noted"}]
    await session.add_items(items)
    assert await session.get_items() == items
    assert await session.pop_item() == items[1]
    assert rig.rows_holding("quokka") == []


async def test_item_larger_than_a_request_comes_back_whole_and_goes_whole(open_session, rig):
    call = {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"}
    output = {"type": "function_call_output", "call_id": "c", "output": 'quokka "é😀\\\n' * 250_000}
    session = open_session()
    await session.add_items([ODD_ITEMS[0], call, output])
    assert await open_session().get_items() == [ODD_ITEMS[0], call, output]
    assert await session.get_items(2) == [call, output]
    assert await session.pop_item() == output
    assert await session.get_items() == [ODD_ITEMS[0], call]
    rig.settle()
    assert rig.rows_holding("quokka") == []
