"""The operator's whole path, with HTML in every kind of stored text. Screenshots go in the test's temporary folder."""

import pytest
from playwright.sync_api import expect

from tests.console.operator import press, sign_in
from tests.support.browser import watched_page

HTML = "<img src=x onerror=alert(1)><script>alert(2)</script><b id=injected>&amp;"
USER = f"ann+ü/%41 {HTML}"
PATH = "/memories/profile/<b id=injected>food #1?.md"
FIRST = f"# Food\nLikes green tea.\n{HTML}\n"
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "light"},
    "phone": {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark", "has_touch": True},
}


@pytest.mark.parametrize("screen", SCREENS)
def test_operator_goes_from_signing_in_to_erasing_a_user(browser, server, data, screen, tmp_path):
    data.save(USER, PATH, FIRST, description=HTML)
    data.save(USER, "/memories/travel.md", "Prefers trains.")
    data.save("bob", PATH, "Bob drinks tea too.")
    picture = {"type": "input_image", "image_url": "https://images.example/cat.png"}
    items = [
        {"role": "user", "content": [{"type": "input_text", "text": HTML}, picture]},
        {"type": "function_call", "call_id": "c1", "name": HTML, "arguments": '{"city": "Oslo"}'},
        {"type": "function_call_output", "call_id": "c1", "output": "4 °C"},
        {"role": "assistant", "content": "It is cold."},
    ]
    data.converse(USER, items, external_id=HTML, metadata={"topic": HTML})
    data.add_block_message(USER, workflowId=HTML, conversationId=HTML, blockName=HTML, role="user", content=HTML)

    with watched_page(browser, server.url, **SCREENS[screen]) as page:
        rows, detail = page.locator("#list .row"), page.locator("#detail")

        def look(name):
            page.screenshot(path=tmp_path / f"{name}.png")
            assert page.locator("#injected, body script, main img:not(.brand img)").count() == 0
            assert page.locator("html, #detail").evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")

        def open_tab(name):
            if screen == "phone":
                detail.locator(".back").click()
            page.get_by_role("link", name=name, exact=True).click()

        sign_in(page, "not the token")
        expect(page.get_by_role("alert")).to_contain_text("the token is wrong")
        look("1-sign-in")
        page.get_by_label("Token").fill(server.token)
        press(page, "Sign in")
        page.get_by_label("Store").select_option(data.store)
        expect(page.locator("#users .row")).to_have_text([USER, "bob"])
        look("2-users")
        page.get_by_role("link", name=USER).click()
        expect(rows).to_have_count(2)
        look("3-memories")

        page.keyboard.press("/")
        page.keyboard.insert_text("Which tea does she like?")
        expect(rows).to_have_count(1)
        rows.click()
        assert detail.locator(".stored").text_content() == FIRST
        expect(detail.locator(".description")).to_have_text(HTML)
        look("4-memory")

        press(page, "Edit")
        page.get_by_label("Text").fill(FIRST.replace("green", "black"))
        look("5-edit")
        press(page, "Save")
        expect(detail.locator(".facts")).to_contain_text("Version 2")
        assert data.read(USER, PATH)["contents"] == FIRST.replace("green", "black")

        press(page, "History")
        expect(detail.locator("del")).to_have_text(["Likes green tea."])
        expect(detail.locator("ins")).to_have_text(["Likes black tea."])
        expect(detail.locator("mark")).to_have_text(["green", "black"])
        look("6-history")
        press(page, "Restore version 1")
        expect(detail.locator(".facts")).to_contain_text("Version 3")
        assert data.read(USER, PATH)["contents"] == FIRST

        open_tab("Conversations")
        rows.filter(has_text="topic").click()
        expect(detail.locator(".item > .stored")).to_have_text(
            [f"{HTML}\n[input_image]", '{"city": "Oslo"}', "4 °C", "It is cold."]
        )
        detail.locator("summary").first.click()
        expect(detail.locator(".code").first).to_contain_text(picture["image_url"])
        look("7-conversation")

        open_tab("Block memory")
        rows.filter(has_text="1 message").click()
        expect(detail.locator(".item > .stored")).to_have_text([HTML])
        look("8-block-memory")

        open_tab("Memories")
        press(page, "Erase user")
        page.get_by_label("to confirm").fill(USER.upper())
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Erase", exact=True)).to_be_disabled()
        assert data.scopes() == [USER, "bob"]
        page.get_by_label("to confirm").fill(USER)
        look("9-erase")
        press(page, "Erase")
        expect(page.locator("#users .row")).to_have_text(["bob"])
        assert data.scopes() == ["bob"]

        press(page, "Sign out")
        expect(page.get_by_label("Token")).to_be_visible()
        assert page.evaluate("sessionStorage.length + localStorage.length + document.cookie.length") == 0
