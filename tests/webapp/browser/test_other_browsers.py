"""A whole study in Firefox and in WebKit, each through the driver that Debian ships with it."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection

import pytest

from tests.webapp.servers import free_port

PATIENCE_SECONDS = 120
READ_SCREEN = """
    const all = (selector) => [...document.querySelectorAll(selector)];
    return all("#question:not([hidden], .answered) .option:enabled").length === 2
        && all("#counter")[0].textContent.startsWith(`Question ${arguments[0]} of`)
        && {
            prompt: all("#prompt")[0].textContent,
            labels: all(".caption").map((caption) => caption.textContent),
            boxes: all(".option img").map((picture) => picture.getBoundingClientRect().toJSON()),
        };
"""
# Whatever Firefox would fetch for itself goes to a closed port of this machine.
FIREFOX_PREFERENCES = {
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    "network.dns.disabled": True,
}


def wait_for(attempt):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        with suppress(ConnectionRefusedError):
            if result := attempt():
                return result
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def running(command, home):
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def firefox(home):
    """Firefox takes WebDriver's commands on a socket of its own, as length-prefixed JSON."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    port, closed = free_port(), free_port()
    preferences = FIREFOX_PREFERENCES | {"marionette.port": port}
    preferences |= {"network.proxy.http_port": closed, "network.proxy.ssl_port": closed}
    lines = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in preferences.items())
    (home / "user.js").write_text("".join(lines))
    with running([program, "--headless", "--marionette", "--profile", str(home)], home):
        link = wait_for(lambda: socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS))
        with link, link.makefile("rb") as replies:

            def receive():
                return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1), b":")))))

            def send(command, _route, **parameters):
                message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
                link.sendall(b"%d:%b" % (len(message), message))
                _, _, error, result = receive()
                assert error is None, error
                return result.get("value")

            receive()
            send("NewSession", None)
            yield send


@contextmanager
def webkit(home):
    if not (shutil.which("WebKitWebDriver") and shutil.which("xvfb-run")):
        pytest.skip("WebKitWebDriver or xvfb-run is not installed")
    port = free_port()

    def post(path, body):
        link = HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)
        link.request("POST", path, json.dumps(body))
        reply = link.getresponse()
        value = json.load(reply)["value"]
        assert reply.status == 200, value
        return value

    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x900x24"]
    with running([*screen, "WebKitWebDriver", f"--port={port}"], home):
        session = wait_for(lambda: post("/session", {"capabilities": {}}))["sessionId"]
        yield lambda _command, route, **body: post(f"/session/{session}/{route}", body)


class Driver:
    def __init__(self, send):
        self.send = send

    def run(self, script, *arguments):
        return self.send("ExecuteScript", "execute/sync", script=script, args=arguments)

    def act(self, kind, *actions):
        device = {"type": kind, "id": kind, "actions": actions}
        self.send("PerformActions", "actions", actions=[device])

    def click(self, selector):
        script = """const target = document.querySelector(arguments[0]);
            target?.scrollIntoView({ block: "nearest" });
            return target?.offsetParent && target.getBoundingClientRect().toJSON();"""
        box = wait_for(lambda: self.run(script, selector))
        x, y = int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)
        time.sleep(0.5)  # or it would be the second half of a double click
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.act("pointer", {"type": "pointerMove", "x": x, "y": y}, *press)

    def press_arrow(self, side):
        key = "\ue012" if side == "left" else "\ue014"
        self.act("key", *({"type": kind, "value": key} for kind in ("keyDown", "keyUp")))


@pytest.mark.parametrize("launch", [firefox, webkit])
def test_study_is_taken_to_its_end(launch, webapp, host, exported, tmp_path):
    webapp("init", "votes", "--example", "votes")
    file = tmp_path / "votes" / "study.toml"
    file.write_text(file.read_text().replace("questions = 30", "questions = 6"))
    server, seen = host(file), []
    (tmp_path / "home").mkdir()

    with launch(tmp_path / "home") as send:
        browser = Driver(send)
        send("Navigate", "url", url=server.url)
        browser.click("#agree")
        browser.click("#start")
        for number in range(1, 7):
            if number == 3:
                server.stop()
            if number == 5:
                server.start()
                send("Refresh", "refresh")
            screen = wait_for(lambda number=number: browser.run(READ_SCREEN, number))
            left, right = screen["boxes"]
            assert left["right"] < right["left"]
            assert left["width"] == pytest.approx(right["width"], abs=1) and left["height"] > 50
            asked = re.search("on the (left|right)", screen["prompt"])
            side = asked[1] if asked else "right"
            browser.click(f"[data-side={side}]") if number % 2 else browser.press_arrow(side)
            device = "mouse" if number % 2 else "keyboard"
            seen.append([*screen["labels"], screen["labels"][side == "right"], device])
        for selector in ("[value=rarely]", "[name=trust] [value='4']", "#survey-after .primary"):
            browser.click(selector)
        browser.click("#finish")
        code = wait_for(lambda: browser.run("return document.querySelector('#code').textContent"))

    assert re.fullmatch("[A-Z2-9]{10}", code)
    items = server.app.extensions["site"].studies["votes"].study.items
    labels, rows = {item.id: item.label["en"] for item in items}, exported()
    assert seen == [
        [*(labels[row[column]] for column in ("left", "right", "chosen")), row["input_device"]]
        for row in rows
    ]
    assert {(row["passed_attention"], row["shops_online"], row["trust"]) for row in rows} == {
        ("true", "rarely", "4")
    }
