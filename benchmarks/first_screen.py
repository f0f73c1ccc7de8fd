"""Make the README's picture of a board's first screen. It needs Chromium, as the browser tests do.

python benchmarks/first_screen.py board docs/leaderboard.png --suite standard
"""

import argparse
import base64
import tempfile
from pathlib import Path

from browser import opened

import rigbench

STYLE = "document.head.insertAdjacentHTML('beforeend', '<style>.save, .modebar { display: none !important }</style>')"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--suite")
    parser.add_argument("--rerun-here", action="store_true", help="do not mark the rows as self-reported")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rerun = [arguments.results] if arguments.rerun_here else []
        report = rigbench.report(arguments.results, suite=arguments.suite, rerun_here=rerun, out=scratch)
        if not report.board.overall:
            raise SystemExit("These results have no overall score. It needs two methods on two tables.")
        with opened(report.page, width=1120, scale=1.5) as (browser, _):
            browser.execute_script(STYLE)
            card = browser.find_element("css selector", "#overall .card").rect
            clip = {"x": 0, "y": 0, "width": 1120, "height": card["y"] + card["height"] + 10, "scale": 1}
            shot = browser.execute_cdp_cmd("Page.captureScreenshot", {"clip": clip, "captureBeyondViewport": True})
    arguments.picture.write_bytes(base64.b64decode(shot["data"]))


if __name__ == "__main__":
    main()
