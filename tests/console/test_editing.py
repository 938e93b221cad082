"""Edits lose nothing, and diffs are right."""

import random

import pytest
from playwright.sync_api import expect

from tests.console.operator import press

PATH = "/memories/notes.md"


@pytest.fixture
def open_memory(page, data, visit):
    def open_memory(*versions, view):
        for contents in versions:
            data.save("ann", PATH, contents)
        visit(user="ann", item=PATH)
        press(page, view)

    return open_memory


def test_edit_stops_at_an_agents_change_and_shows_it(page, data, open_memory):
    open_memory("tea", view="Edit")
    page.get_by_label("Text").fill("coffee")
    data.save("ann", PATH, "tea\nno nuts")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("somebody wrote version 2")
    expect(page.locator("ins")).to_have_text(["no nuts"])
    expect(page.get_by_label("Text")).to_have_value("coffee")
    assert data.read("ann", PATH)["contents"] == "tea\nno nuts"

    page.get_by_label("Text").fill("coffee\nno nuts")
    press(page, "Save over version 2")
    expect(page.get_by_role("status")).to_have_text("Saved as version 3.")
    assert data.read("ann", PATH)["contents"] == "coffee\nno nuts"


def test_restore_and_delete_stop_at_an_agents_change(page, data, open_memory):
    open_memory("one", "two", view="History")
    expect(page.locator("ins")).to_have_text(["two"])
    data.save("ann", PATH, "three")
    press(page, "Restore version 1")
    expect(page.get_by_role("alert")).to_contain_text("Not restored")
    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("at version 3")
    assert data.read("ann", PATH)["contents"] == "three"

    page.reload()
    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_text("Pick a memory.")).to_be_visible()
    assert data.api.get(f"{data.entries}:get", scope="ann", path=PATH).status_code == 404


def test_draft_outlives_a_visit_elsewhere_and_keeps_its_guard(page, data, open_memory):
    data.save("bob", PATH, "Bob's own")
    open_memory("tea", view="Edit")
    page.get_by_label("Text").fill("unsaved")
    page.get_by_role("link", name="bob").click()
    page.get_by_role("link", name="notes.md").click()
    expect(page.locator(".stored")).to_have_text("Bob's own")
    data.save("ann", PATH, "changed meanwhile")
    page.get_by_role("link", name="ann").click()
    page.get_by_role("link", name="notes.md").click()
    expect(page.get_by_label("Text")).to_have_value("unsaved")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")


def test_edit_keeps_the_line_endings_that_it_did_not_touch(page, data, open_memory):
    open_memory("\none\r\ntwo\rthree\nfour\f\x00\r\n", view="Edit")
    text = page.get_by_label("Text")
    text.fill(text.input_value().replace("three", "3"))
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert data.read("ann", PATH)["contents"] == "\none\r\ntwo\r3\nfour\f\x00\r\n"


def test_any_two_versions_compare_and_unchanged_lines_fold(page, open_memory):
    lines = [f"line {number}" for number in range(30)]
    versions = ["\n".join([*lines[:20], f"edit {number}", *lines[20:]]) for number in range(1, 13)]
    open_memory(*versions, view="History")
    press(page, "Show more")
    page.get_by_label("Compare from version 1", exact=True).check()
    page.get_by_label("Compare to version 7").check()
    expect(page.locator("del, ins")).to_have_text(["edit 1", "edit 7"])
    expect(page.locator(".line")).to_have_count(8)
    press(page, "17 unchanged lines")
    expect(page.locator(".line")).to_have_count(25)


def test_largest_rewrite_is_drawn_a_page_at_a_time(page, open_memory):
    open_memory("a\n" * 131_072, "b\n" * 131_072, view="History")
    expect(page.locator("figcaption")).to_have_text("Text+131072−131072")
    expect(page.locator(".line")).to_have_count(500)


def test_diff_is_as_short_as_can_be_and_gives_both_texts_back(page):
    chance = random.Random(1)
    pairs = [[chance.choices("abc", k=chance.randrange(12)) for _ in "ab"] for _ in range(1000)]
    page.goto("/console")
    scripts = page.evaluate(
        """async (pairs) => {
            const { diff } = await import(new URL("diff.js", document.querySelector("script").src));
            return pairs.map((pair) => diff(...pair).map((step) => step.kind[0] + step.value).join(" "));
        }""",
        pairs,
    )
    for (old, new), steps in zip(pairs, map(str.split, scripts), strict=True):
        assert [value for kind, value in steps if kind != "a"] == old
        assert [value for kind, value in steps if kind != "r"] == new
        assert sum(kind == "s" for kind, _ in steps) == longest_common_subsequence(old, new)


def longest_common_subsequence(old, new):
    lengths = [0] * (len(new) + 1)
    for value in old:
        above = lengths.copy()
        for index, other in enumerate(new):
            lengths[index + 1] = above[index] + 1 if value == other else max(above[index + 1], lengths[index])
    return lengths[-1]
