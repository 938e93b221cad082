"""Draws docs/images/console.png, from made-up data."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.console.operator import Data, press, sign_in
from tests.support.api import Api
from tests.support.browser import run_chromium, watched_page
from tests.support.processes import ROOT, run_server

STORE, USER, PATH = "main.support.agent_memory", "user-1042", "/memories/preferences/travel.md"
OTHERS = {
    "account.md": "Business plan, renews in March",
    "cases/late-refund.md": "Refund for the cancelled Oslo trip",
    "cases/lost-luggage.md": "Settled with a voucher",
    "preferences/contact.md": "Email only, short answers",
    "preferences/food.md": "Vegetarian, allergic to peanuts",
    "trips/lisbon.md": "Conference in May, hotel still open",
}
FIRST = """\
# Travel
- Lives in Lyon, flies from LYS.
- Takes the train for trips under 4 hours.
- Aisle seat, near the front.
"""
SECOND = FIRST + "- Never books flights before 08:00.\n"
THIRD = SECOND.replace("under 4", "under 6") + "- Wants a hotel with a desk and late check-out.\n"


def main():
    with tempfile.TemporaryDirectory() as folder, run_server(Path(folder)) as server, run_chromium() as browser:
        admin = Api.at(server.url)
        admin.create_store(STORE)
        admin.grant("travel-agent", "ALL_PRIVILEGES", on=f"memory_store/{STORE}")
        data = Data(admin.mint(principal="travel-agent"), STORE)
        for number in (1007, 1019, 1023, 1058, 1061, 1077, 1094, 1102):
            data.save(f"user-{number}", PATH, FIRST)
        for name, description in OTHERS.items():
            data.save(USER, f"/memories/{name}", description, description=description)
        for contents in (FIRST, SECOND, THIRD):
            data.save(USER, PATH, contents, description="Seats, trains and hotels")
        with watched_page(browser, server.url, viewport={"width": 1160, "height": 680}) as page:
            sign_in(page, server.token, store=STORE, user=USER, item=PATH)
            press(page, "History")
            expect(page.locator(".diff")).to_be_visible()
            page.screenshot(path=ROOT / "docs/images/console.png")


if __name__ == "__main__":
    main()
