"""Chromium, and a participant who uses it. No name resolves, so nothing leaves the machine."""

import json
import shutil
import time

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

ARGUMENTS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
DOUBLE_TAP_SECONDS = 0.5
READ_SCREEN = """() => ({
    prompt: document.querySelector("#prompt").textContent,
    options: [...document.querySelectorAll(".option")].map((option) => ({
        label: option.querySelector(".caption").textContent,
        badge: option.querySelector(".badge")?.textContent,
        picture: option.querySelector("img")?.naturalWidth && option.querySelector("img").src,
        ...option.getBoundingClientRect().toJSON(),
    })).sort((one, other) => one.x - other.x),
    overflows: document.documentElement.scrollWidth > document.documentElement.clientWidth,
})"""

expect.set_options(timeout=30_000)


class Tab:
    def __init__(self, page):
        self.page = page
        self.next_tap = 0

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def begin(self):
        self.page.locator("#agree").click()
        self.page.locator("#start").click()
        return self

    def question(self, number):
        """Wait until that question can be answered, and describe what is on screen."""
        asked = f"#question:has(#counter:text-matches('^(Question )?{number}( of|問目)'))"
        self.page.wait_for_selector(f"{asked} .option:enabled")
        return self.page.evaluate(READ_SCREEN)

    def answer(self, number, side="left", device="mouse", obey=True):
        """Answer by where things are on screen. Returns the screen, with the side chosen."""
        screen = self.question(number)
        for asked, other in (("left", "right"), ("right", "left")):
            if f"on the {asked}" in screen["prompt"]:
                side = asked if obey else other
        point = self.middle(screen["options"][side == "right"])
        if device == "keyboard":
            self.page.keyboard.press(f"Arrow{side.title()}")
        elif device == "touch":
            # Sooner than any person could react, a tap is the second half of a double tap.
            time.sleep(max(0, self.next_tap - time.monotonic()))
            self.page.touchscreen.tap(*point)
            self.next_tap = time.monotonic() + DOUBLE_TAP_SECONDS
        else:
            self.page.mouse.click(*point)
        return screen | {"side": side, "device": device}

    def answer_all(self, first, last, **how):
        return [self.answer(number, **how) for number in range(first, last + 1)]

    @staticmethod
    def middle(option):
        return option["x"] + option["width"] / 2, option["y"] + option["height"] / 2

    def shows(self, heading):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(heading)

    def assert_accessible(self):
        violations = Axe().run(self.page).response["violations"]
        assert [(found["id"], found["nodes"][0]["html"]) for found in violations] == []


@pytest.fixture(scope="module")
def chromium():
    """Launch options. Playwright keeps an event loop running, so it must not outlive a module."""
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium, {"executable_path": path, "args": ARGUMENTS}


@pytest.fixture(scope="module")
def browser(chromium):
    launcher, options = chromium
    with launcher.launch(**options) as browser:
        yield browser


@pytest.fixture
def without_cookies(chromium, tmp_path):
    """A profile set to block all cookies, which blocks local and session storage too."""
    preferences = tmp_path / "profile" / "Default" / "Preferences"
    preferences.parent.mkdir(parents=True)
    preferences.write_text(
        json.dumps({"profile": {"default_content_setting_values": {"cookies": 2}}})
    )
    launcher, options = chromium
    with launcher.launch_persistent_context(tmp_path / "profile", **options) as context:
        yield context


@pytest.fixture
def visit(browser):
    """Open a link in a new browser, or in `context`. A script error or CSP violation fails."""
    contexts, faults = [], []

    def visit(url, context=None, phone=False, **options):
        if context is None:
            context = browser.new_context(**(PHONE if phone else {}) | options)
            contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        page.goto(url)
        return Tab(page)

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
