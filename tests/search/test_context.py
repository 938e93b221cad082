"""Turns of a conversation borrow words from their neighbours. Other entries do not."""

import random
from itertools import product

from tests.search.support import found, save_all

WORDS = ["".join(letters) for letters in product("bdgkl", "aiou", "mnprt", "aou")]
QUESTION = "Where did Ann travel?"


def conversation(padding=""):
    """Each pair of turns shares a word. Turn 9 asks about travel, and turn 10 answers."""
    turns = [f"{'Bob' if number % 2 else 'Ann'}: {WORDS[number // 2]}" for number in range(100)]
    turns[9], turns[10] = "Bob: Any travel?", "Ann: Yes, two weeks in Portugal with my sister"
    return [turn + padding for turn in turns]


def test_an_answer_is_found_by_the_words_of_its_question(api):
    save_all(api, {f"chat/turn_{number}": turn for number, turn in enumerate(conversation())})
    assert found(api, QUESTION)[0] == "chat/turn_10"


def test_a_neighbour_that_holds_no_word_of_the_query_is_no_result(api):
    save_all(api, {f"chat/turn_{number}": turn for number, turn in enumerate(conversation())})
    assert found(api, "travel") == ["chat/turn_9"]


def test_unrelated_notes_lend_nothing(api):
    turns = conversation()
    for others in (slice(0, 9), slice(11, None)):
        turns[others] = random.Random(0).sample(turns[others], len(turns[others]))
    save_all(api, {f"chat/turn_{number}": turn for number, turn in enumerate(turns)})
    assert "chat/turn_10" not in found(api, QUESTION)


def test_long_paragraphs_lend_nothing(api):
    save_all(api, {f"chat/turn_{number}": turn for number, turn in enumerate(conversation(" and so" * 60))})
    assert "chat/turn_10" not in found(api, QUESTION)
