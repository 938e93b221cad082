"""`MemholdSession`'s token budget, and the context that it recalls for a turn."""

import json

import pytest
from agents import Agent, RunConfig, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from memhold.errors import InvalidParameter
from memhold.integrations.openai_agents import MemholdSession
from tests.recall.support import assistant, user
from tests.support.api import STORE_NAME

pytestmark = pytest.mark.anyio

FACT = user("My locker code is 4711.")
QUESTION = "What is my locker code?"
FILLER = [user(f"Filler {number}.") for number in range(30)]


def call(name):
    return {"type": "function_call", "call_id": name, "name": "f", "arguments": "{}"}


def output(name, text="42"):
    return {"type": "function_call_output", "call_id": name, "output": text}


@function_tool
def knock() -> str:
    return "Nobody there."


async def model_inputs(session, message, *steps, recall=None, streamed=False):
    """Run one turn, and return what each call of the model was sent."""
    model = ScriptedModel([*steps, [assistant_message("Done.")]])
    config = RunConfig(call_model_input_filter=recall or session.recall_filter())
    agent = Agent("helper", model=model, tools=[knock])
    if streamed:
        async for _ in Runner.run_streamed(agent, message, session=session, run_config=config).stream_events():
            pass
    else:
        await Runner.run(agent, message, session=session, run_config=config)
    return [each.input for each in model.calls]


async def test_a_budget_loads_the_newest_items_as_added_in_one_request(network, open_session):
    session = open_session(history_tokens=200)
    await session.add_items(FILLER)
    network.requests.clear()
    window = await session.get_items()
    assert 0 < len(json.dumps(window)) <= 4 * 200
    assert window == FILLER[-len(window) :]
    assert len(network.requests) == 1
    assert await open_session(history_tokens=0).get_items() == []


async def test_a_count_takes_the_place_of_the_budget(open_session):
    session = open_session(history_tokens=0)
    await session.add_items(FILLER)
    assert await session.get_items(3) == FILLER[-3:]
    assert await session.pop_item() == FILLER[-1]


@pytest.mark.parametrize("options", [{"history_tokens": -1}, {"history_tokens": 9, "session_settings": {"limit": 9}}])
async def test_a_budget_that_cannot_be_kept_is_refused(open_session, options):
    with pytest.raises(InvalidParameter, match="history_tokens"):
        await open_session(**options).get_items()


async def test_a_budget_asks_for_the_store_that_only_the_token_names(network):
    token = network.client().create_token(store=STORE_NAME, scope="ann").token
    with pytest.raises(InvalidParameter, match="given to MemholdSession"):
        await MemholdSession("chat", network.async_client(token), history_tokens=200).get_items()


async def test_no_budget_parts_a_call_from_its_output(open_session):
    items = [user("Go."), call("a"), call("b"), output("a"), output("b"), assistant("Done.")]
    await open_session().add_items(items)
    lengths = {len(await open_session(history_tokens=tokens).get_items()) for tokens in range(0, 400, 10)}
    assert lengths == {0, 1, 5, 6}


async def test_a_huge_item_ends_the_window_and_what_came_before_it_is_recalled(open_session):
    after = [assistant("That was long."), user("It was.")]
    session = open_session(history_tokens=2000)
    await session.add_items([FACT, call("a"), call("b"), output("a", "x" * 3_000_000), output("b"), *after])
    assert await session.get_items() == after
    [[*window, context, _]] = await model_inputs(session, QUESTION)
    assert window == after
    assert FACT["content"] in context["content"]


async def test_a_session_with_a_budget_goes_on_empty_after_an_erase(network, open_session):
    session = open_session(history_tokens=200)
    recall = session.recall_filter()
    await open_session("earlier").add_items([FACT])
    assert "4711" in str(await model_inputs(session, QUESTION, recall=recall))
    network.client().erase_scope(STORE_NAME, "ann")
    assert await model_inputs(session, QUESTION, recall=recall) == [[user(QUESTION)]]


@pytest.mark.parametrize("streamed", [False, True])
async def test_context_is_recalled_once_a_turn_reaches_each_call_and_is_not_stored(network, open_session, streamed):
    await open_session("earlier").add_items([FACT])
    session = open_session()
    first, second = await model_inputs(session, QUESTION, [function_call("knock", {}, call_id="c")], streamed=streamed)
    context, asked = first
    assert FACT["content"] in context["content"]
    assert second[:2] == first
    assert [request.url.path.endswith("/recall") for request in network.requests].count(True) == 1
    stored = await session.get_items()
    assert (stored[0], len(stored)) == (asked, 4)
    assert "4711" not in json.dumps(stored)


@pytest.mark.parametrize(
    "options", [{}, {"history_tokens": 200}, {"history_tokens": 20_000}, {"session_settings": {"limit": 5}}]
)
async def test_an_early_fact_reaches_the_model_once_as_history_or_as_context(open_session, options):
    session = open_session(**options)
    await session.add_items([FACT, *FILLER])
    assert str(await model_inputs(session, QUESTION)).count(FACT["content"]) == 1


async def test_another_users_chat_is_not_recalled(open_session):
    await open_session(scope="bob").add_items([FACT])
    assert await model_inputs(open_session(), QUESTION) == [[user(QUESTION)]]


@pytest.mark.parametrize(
    "content",
    [
        [{"type": "input_image", "image_url": "data:,", "detail": "low"}, {"type": "input_text", "text": QUESTION}],
        "pasted " * 500_000 + QUESTION,
    ],
    ids=["in parts", "larger than a request"],
)
async def test_any_message_serves_as_the_query(open_session, content):
    await open_session("earlier").add_items([FACT])
    [[context, _]] = await model_inputs(open_session(history_tokens=200), [user(content)])
    assert FACT["content"] in context["content"]


async def test_recalls_options_are_passed_on(open_session):
    await open_session("earlier").add_items([FACT, assistant("The locker code is noted.")])
    session = open_session()
    [[context, _]] = await model_inputs(session, QUESTION, recall=session.recall_filter(filter={"role": "assistant"}))
    assert "is noted" in context["content"]
    assert "4711" not in context["content"]
