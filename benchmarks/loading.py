"""How soon the first question of a study of 100 photos appears on a slow connection."""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.harness import Result, run_process
from tests.webapp.servers import Server

PHOTOS = 100
VISITS = 5
SLOW = {"offline": False, "latency": 150, "downloadThroughput": 2e5, "uploadThroughput": 9e4}


def write_photos(folder: Path) -> None:
    """Simulated photos, with so much grain that they compress worse than most real ones."""
    random = np.random.default_rng(0)
    for number in range(PHOTOS):
        size = (1200, 900) if number % 6 else (900, 1200)
        shapes = Image.fromarray(random.integers(256, size=(9, 9, 3), dtype=np.uint8)).resize(size)
        Image.blend(shapes, Image.effect_noise(size, 60).convert("RGB"), 0.25).save(
            folder / f"{number}.jpg"
        )


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        write_photos(folder)
        run_process(sys.executable, "-m", "webapp", "init", folder)
        largest = max(file.stat().st_size for file in folder.glob("items/*"))
        yield Result("The largest picture after `webapp init`", largest / 1000, "kB")

        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program)
        waits = []
        with Server(f"sqlite:///{folder}/pairbias.sqlite", [folder]) as server:
            for _ in range(VISITS):
                page = browser.new_page()
                devtools = page.context.new_cdp_session(page)
                devtools.send("Network.enable")
                devtools.send("Network.emulateNetworkConditions", SLOW)
                page.goto(server.url)
                page.click("#agree")
                page.wait_for_function("() => document.body.dataset.screen === 'instructions'")
                start = time.perf_counter()
                page.click("#start")
                page.wait_for_function("() => document.querySelector('.option:enabled')")
                waits.append(time.perf_counter() - start)
                page.close()
    work = f"From the instructions to the first question at 1.6 Mbit/s, slowest of {VISITS}"
    yield Result(work, max(waits), "s", target="≤ 3", met=max(waits) <= 3)
