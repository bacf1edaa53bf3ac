"""Chromium, and a participant who uses it. No name resolves, so nothing leaves the machine."""

import json
import logging
import re
import shutil
import threading
import time
from contextlib import ExitStack

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Error, expect, sync_playwright
from werkzeug.serving import make_server

from tests.webapp.servers import free_port

ARGUMENTS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
DOUBLE_TAP_SECONDS = 0.5
# The blank between two pairs would be most of the tests' time.
NO_GAP = "const wait = setTimeout; setTimeout = (f, ms, ...x) => wait(f, ms === 350 ? 0 : ms, ...x)"
READ_SCREEN = """(counter) => {
    const one = (selector, within = document) => within.querySelector(selector);
    const box = (element) => element?.getBoundingClientRect().toJSON();
    const ready = one("#question:not([hidden], .answered) [data-side]:enabled");
    return ready && new RegExp(counter).test(one("#counter").textContent) && {
        prompt: one("#prompt").textContent,
        context: one("#context").innerText,
        options: [...document.querySelectorAll(".option")].map((option) => ({
            label: one(".caption", option)?.textContent,
            text: one(".prose", option)?.innerText,
            badge: one(".badge", option)?.textContent,
            line: one(".line", option)?.textContent,
            selected: option.matches(".chosen"),
            picture: one("img", option)?.naturalWidth && one("img", option).src,
            boxes: Object.fromEntries(
                ["img", ".badges", ".caption"].map((part) => [part, box(one(part, option))])),
            ...box(option),
        })).sort((a, b) => (a.bottom <= b.top || b.bottom <= a.top ? a.y - b.y : a.x - b.x)),
        heading: box(one("#prompt")),
        lettered: Boolean(one(".letter")),
        confirms: Boolean(one("#choices .primary")),
        overflows: document.documentElement.scrollWidth > document.documentElement.clientWidth,
    };
}"""

expect.set_options(timeout=30_000)
logging.getLogger("werkzeug").setLevel(logging.ERROR)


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

    def question(self, number, kind="Question"):
        """Wait until that question can be answered, and describe what is on screen."""
        counter = f"^({kind} {number} of|{number}問目)"
        try:
            return self.page.wait_for_function(READ_SCREEN, arg=counter).json_value()
        except Error:
            pytest.fail(f"Not at {number}: {self.page.url} {self.page.inner_text('body')!r}")

    def answer(self, number, side="left", device="mouse", obey=True, kind="Question"):
        """Answer by where things are on screen. Returns the screen, with the side chosen."""
        screen = self.question(number, kind)
        if asked := re.search("the (?:(left|top)|right|bottom)[.]", screen["prompt"]):
            side = "left" if bool(asked[1]) == obey else "right"
        if side == "tie":
            self.hit(self.page.locator("[data-side=tie]"), device)
        elif screen["lettered"]:
            name = f"Choose {'A' if side == 'left' else 'B'}"
            self.hit(self.page.get_by_role("button", name=name), device)
        elif device == "keyboard":
            self.page.keyboard.press(f"Arrow{side.title()}")
        else:
            self.hit(self.middle(screen["options"][side == "right"]), device)
        if screen["confirms"]:
            self.hit(self.page.get_by_role("button", name="Confirm"), device)
        return screen | {"side": side, "device": device}

    def hit(self, target, device):
        """Click or tap a point or an element."""
        at_point = isinstance(target, tuple)
        if device != "touch":
            return self.page.mouse.click(*target) if at_point else target.click()
        # Sooner than any person could react, a tap is the second half of a double tap.
        time.sleep(max(0, self.next_tap - time.monotonic()))
        self.page.touchscreen.tap(*target) if at_point else target.tap()
        self.next_tap = time.monotonic() + DOUBLE_TAP_SECONDS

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


class Host:
    """The app on a port of this process, which is far quicker to start than `webapp serve`."""

    def __init__(self, app):
        self.app, self.port, self.server = app, free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        self.server = make_server("127.0.0.1", self.port, self.app, threaded=True)
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        server, self.server = self.server, None
        if server:
            server.shutdown()
            server.server_close()


@pytest.fixture
def database_url(tmp_path):
    """The page cannot tell the databases apart, and the server's own tests run on both."""
    return f"sqlite:///{tmp_path / 'pairbias.sqlite'}"


@pytest.fixture
def host(make_app):
    with ExitStack() as hosts:

        def start(*paths):
            started = Host(make_app(*paths))
            hosts.callback(started.stop)
            return started

        yield start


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
    """The headless shell, where it is installed, takes a third of the whole browser's work."""
    launcher, options = chromium
    path = shutil.which("chromium-headless-shell") or options["executable_path"]
    with launcher.launch(**options | {"executable_path": path}) as browser:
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

    def visit(url, context=None, phone=False, gap=False, prepare=None, **options):
        if context is None:
            context = browser.new_context(**(PHONE if phone else {}) | options)
            contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("dialog", lambda dialog: dialog.accept())
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        if not gap:
            page.add_init_script(NO_GAP)
        if prepare:
            prepare(page)
        page.goto(url)
        return Tab(page)

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
