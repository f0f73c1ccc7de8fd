"""Pages in the tests' headless Chromium."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from selenium.webdriver.chrome.webdriver import WebDriver

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from chromium import chromium

WHEN_DRAWN = """
const done = arguments[0], chart = document.querySelector("#overall .chart");
chart?.scrollIntoView();
const isDrawn = () => !chart || chart.querySelector(".point");
const check = () => requestAnimationFrame(() => (isDrawn() ? done(performance.now()) : check()));
check();
"""


@contextmanager
def opened(page: Path, width: int = 1280, scale: float = 1) -> Iterator[tuple[WebDriver, float]]:
    """A new browser that shows the page, and the seconds until its scripts had run and its first chart was drawn."""
    with chromium() as browser:
        screen = {"width": width, "height": 1600, "deviceScaleFactor": scale, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get(page.resolve().as_uri())
        yield browser, browser.execute_async_script(WHEN_DRAWN) / 1000


def seconds_to_open(page: Path, repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        with opened(page) as (_, seconds):
            times.append(seconds)
    return round(median(times), 2)
