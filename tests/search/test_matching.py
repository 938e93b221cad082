"""Which entries a query finds, and in what order."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memhold.search.analysis.order import key_prefixes, order_key, path_of
from memhold.search.analysis.query import parse_query
from memhold.search.analysis.terms import text_terms
from tests.search.support import found, results, save, save_all

NOTES = json.loads(Path(__file__).with_name("agent_notes.json").read_bytes())["scopes"][0]


@pytest.mark.parametrize("indexed", [False, True])
def test_a_word_finds_the_notes_that_hold_it_and_no_others(rig, api, indexed):
    for entry in NOTES["entries"]:
        api.save(**entry)
    if indexed:
        rig.drain()
    got = {
        query["query"]: {result["memory_entry"]["path"] for result in results(api, query["query"])}
        for query in NOTES["queries"]
    }
    assert got == {query["query"]: set(query["relevant"]) for query in NOTES["queries"]}


@pytest.mark.parametrize(
    ("query", "better", "worse"),
    [
        ("to be or not to be", "To be, or not to be", "It is to the left, or right"),
        ("painted", "She painted", "She paints"),
        ("bán", "bán nhà", "bạn tôi"),
        ("ann.lee@example.com", "ann.lee@example.com", "lee.ann@example.com"),
        ("What does Ann drink?", "Ann: I drink tea", "Bob: Ann, drink tea"),
        ("When was the move?", "The move happened yesterday", "The move happened smoothly"),
        ("Wohnungsmiete Berlin", "Wohnung Berlin", "Zimmer Berlin"),
        ("我的猫叫什么名字", "用户养了一只猫，叫咪咪", "用户的工作是护士"),
    ],
)
def test_the_closer_match_comes_first(api, query, better, worse):
    save_all(api, {"x-worse": worse, "y-better": better, "z": "Something else entirely"})
    assert found(api, query)[:2] == ["y-better", "x-worse"]


def test_a_sentence_finds_words_whose_endings_no_stemmer_knows(api):
    save_all(api, {"keys": "Anahtarlar çekmecede", "other": "Kedi bahçede"})
    assert found(api, "Anahtarımı nereye bıraktım?") == ["keys"]


@pytest.mark.parametrize(
    ("query", "matching", "others"),
    [
        ("any allergies?", ["Allergic to peanuts", "A pollen allergy"], ["Allegedly late"]),
        ("photography", ["Works as a photographer"], ["Photon counter"]),
        ("favorite", ["Favourite tea"], ["Favela tour"]),
        ("colour", ["Likes bold colors"], []),
        ("organisation", ["Joined the organization"], ["Plays the organ"]),
        ("economic", ["Flies economy"], []),
        ("policy", ["Refund policies"], ["Called the police"]),
        ("trabajo", ["Trabaja de noche"], ["Trabalenguas"]),
        ("trinken", ["Trinkt Kaffee"], []),
        ("contract", [], ["High contrast"]),
        ("interest", [], ["Slow internet"]),
        ("मूँगफली", ["मूंगफली से एलर्जी"], []),
        ("アレルギー", ["ピーナッツアレルギーがある"], ["コーヒーが好き"]),
        ("알레르기가", ["땅콩 알레르기"], ["기차를 타고 가요"]),
        ("猫の名前", ["猫を飼っている"], ["駅の前"]),
        ("住む", ["東京に住んでいます"], ["本を読む"]),
        ("飲み物", ["水を飲む"], ["荷物が届いた"]),
        ("她的猫", ["养了一只猫"], ["新的工作"]),
        ("目的", ["旅行的目的"], ["新项目"]),
        ("차를", ["차는 파란색"], ["커피를 마셔요"]),
    ],
)
def test_a_word_finds_its_other_forms_and_not_its_lookalikes(api, query, matching, others):
    save_all(api, {text: text for text in matching + others})
    assert set(found(api, query)) == set(matching)


def test_a_word_counts_for_more_in_the_description(api):
    save(api, "x", "kayak", description="other")
    save(api, "y", "other", description="kayak")
    assert found(api, "kayak") == ["y", "x"]


def test_an_entry_need_not_hold_every_word(api):
    save_all(api, {"both": "red kayak", "one": "green kayak", "none": "green canoe"})
    assert found(api, 'Where is the "red" -kayak AND paddle*?') == ["both", "one"]


@pytest.mark.parametrize("query", ["WHAT IS THE ZEBRA", "What Is The Zebra", "A zebra. The what?", "What's the zebra?"])
def test_capitals_alone_do_not_make_stop_words_count(api, query):
    save(api, "note", "What is the time?")
    assert found(api, query) == []


@pytest.mark.parametrize("filler", ["-", "+", "-'", "\u0301\u0316"])
def test_words_are_found_beside_an_endless_run_of_marks(api, filler):
    save(api, "note", f"kayak 1{filler * 60_000}'1 needle")
    assert found(api, "kayak") == found(api, "needle") == ["note"]


def test_a_word_repeated_thousands_of_times_is_still_found(rig, api):
    save(api, "long", "Kayak: " + "kayak " * 40_000 + "needle")
    rig.drain()
    assert found(api, "kayak") == found(api, "needle") == ["long"]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.text(st.characters(exclude_categories=["Cs"])) | st.text("aB1 _-.@+#',:/İ\u0301\u0640\u064eั销ก\n"))
def test_any_text_gives_storable_terms_and_matches_itself(text):
    terms = set(text_terms(text))
    assert all(term and "\n" not in term and not term.startswith(" ") for term in terms)
    for word in parse_query(text).weights:
        assert word.term in terms
        assert list(word.bounds) == sorted(word.bounds)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.text("a/01", max_size=14), st.text("a/01", max_size=3), st.integers(0, 14))
def test_order_keys_keep_paths_and_their_prefixes(path, other, cut):
    assert path_of(order_key(path)) == path
    for prefix in (path[:cut], other):
        assert order_key(path).startswith(tuple(key_prefixes(prefix))) == path.startswith(prefix)
