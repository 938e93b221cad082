"""Long lists, the keyboard, tokens and failures."""

from playwright.sync_api import expect

from tests.console.operator import press
from tests.support.api import TOKENS, ok

PATH = "/memories/notes.md"


def test_every_list_pages_to_its_end(page, data, visit):
    names = [f"{number:02}" for number in range(51)]
    for name in names:
        data.save(name, PATH, "")
        data.save("00", f"/memories/many/{name}", "")
        data.converse("00", [], external_id=name)
    data.converse("00", [{"role": "user", "content": name} for name in names], external_id="long")
    messages = [str(number) for number in range(101)]
    for content in messages:
        data.add_block_message("00", conversationId="long", role="user", content=content)

    def page_through(pane, each, texts):
        press(page.locator(pane), "Show more")
        expect(page.locator(f"{pane} {each}")).to_have_text(texts)
        expect(page.locator(f"{pane} .more")).to_have_count(0)

    visit(user="00")
    page_through("#users", ".row", names)
    page.get_by_label("Search").fill("/many/")
    with page.expect_response(lambda response: "many" in response.url):
        page.keyboard.press("Enter")
    page_through("#list", ".name", [f"many/{name}" for name in names])
    page.get_by_role("link", name="Conversations").click()
    expect(page.locator("#list .name").first).to_have_text("long")
    page_through("#list", ".name", ["long", *reversed(names)])
    page.get_by_role("link", name="long").click()
    page_through("#detail", ".item > .stored", names)
    press(page, "Newest first")
    page_through("#detail", ".item > .stored", names[::-1])
    page.get_by_role("link", name="Block memory").click()
    page.get_by_role("link", name="long:default").click()
    page_through("#detail", ".item > .stored", messages)


def test_keyboard_alone_finds_and_edits_a_memory(page, data, visit):
    for user in ("ann", "bob"):
        data.save(user, "/memories/a.md", "first")
        data.save(user, PATH, "second")
    visit()
    expect(page.locator("#users .row")).to_have_count(2)
    page.keyboard.type("ub")
    expect(page.locator("#users .row")).to_have_text(["bob"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#list .row")).to_have_count(2)
    for key in ("ArrowRight", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".stored")).to_have_text("second")
    page.keyboard.type("e thought")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert data.read("bob", PATH)["contents"] == "second thought"


def test_late_reply_never_shows_under_another_user(page, data, visit):
    data.save("ann", "/memories/anns.md", "")
    data.save("bob", "/memories/bobs.md", "")
    held = []
    page.route("**/entries?*", lambda route: held.append(route), times=1)
    visit(user="ann")
    page.get_by_role("link", name="bob").click()
    expect(page.locator("#list .row")).to_have_text(["bobs.md"])
    with page.expect_request_finished():
        held[0].continue_()
    page.get_by_role("link", name="bobs.md").click()
    expect(page.get_by_text("This memory has no text.")).to_be_visible()
    expect(page.locator("#list .row")).to_have_text(["bobs.md"])


def test_link_cannot_put_one_users_conversation_under_another(page, data, visit):
    data.save("ann", PATH, "")
    visit(user="ann", tab="conversations", item=data.converse("bob", [{"role": "user", "content": "private"}]))
    expect(page.get_by_role("alert")).to_contain_text("not found")
    expect(page.locator("#detail")).not_to_contain_text("private")


def test_bound_token_sees_one_user_until_it_is_revoked(page, data, visit):
    data.save("ann", PATH, "tea")
    data.save("bob", PATH, "coffee")
    minted = ok(data.api.post(TOKENS, memory_store=data.store, scope="ann", read_only=True))
    visit(minted["token"], user="ann", item=PATH)
    expect(page.get_by_label("Store").locator("option")).to_have_text([data.store])
    expect(page.locator("#users .row")).to_have_text(["ann"])
    press(page, "Edit")
    page.get_by_label("Text").fill("milk")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("read-only token")

    ok(data.api.delete(f"{TOKENS}/{minted['token_id']}"))
    press(page, "Refresh")
    expect(page.get_by_label("Token")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("revoked")


def test_failed_list_says_why_and_can_be_tried_again(page, data, visit):
    data.save("ann", PATH, "")
    page.route("**/scopes?*", lambda route: route.abort(), times=1)
    visit()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    press(page, "Try again")
    expect(page.locator("#users .row")).to_have_text(["ann"])


def test_policy_stops_html_even_if_the_code_were_to_parse_it(browser, server):
    with browser.new_page() as page:
        page.goto(f"{server.url}/console")
        outcome = page.evaluate(
            "() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.message } }"
        )
    assert "TrustedHTML" in outcome
