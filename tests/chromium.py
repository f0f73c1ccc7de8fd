"""Headless Chromium with the network off, for the tests and for the benchmarks' pictures and timings."""

import os
import shutil
from contextlib import contextmanager

from selenium import webdriver

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1280,1000"
)
BINARY, DRIVER = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
MISSING = "" if BINARY and DRIVER else "chromium and chromedriver are not both on PATH"


@contextmanager
def chromium():
    if MISSING:
        raise SystemExit(f"{MISSING}. Install them.")
    options = webdriver.ChromeOptions()
    options.binary_location = BINARY
    for flag in FLAGS.split():
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as browser:
        browser.set_network_conditions(offline=True, latency=0, throughput=0)
        yield browser
