"""Headless Chromium, from the system's packages."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

# Playwright turns off the rest of Chromium's own traffic. Only loopback resolves, so no page can reach another host.
_ARGUMENTS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

expect.set_options(timeout=30_000)


@contextmanager
def run_chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("the browser tests need chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_ARGUMENTS)


@contextmanager
def watched_page(browser, origin, **options):
    """Yield a page. It must raise no error, break no rule of its security policy, and ask for nothing elsewhere."""
    faults = []
    with browser.new_context(base_url=origin, locale="en-GB", timezone_id="UTC", **options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(f"{origin}/") or faults.append(request.url))
        yield page
    assert faults == []
