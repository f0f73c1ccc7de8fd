"""The pages in Chromium, with the network off."""

import getpass
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from boards import AWKWARD, SUITE

import rigbench
from rigbench.contracts.document import Chart, Document, Heatmap, Section, Series, Table
from rigbench.leaderboard.page import write_document

pytest.importorskip("selenium")
from chromium import MISSING, chromium
from selenium.webdriver.support.ui import Select, WebDriverWait

SCORE_TABLE = "#data-1 article[data-protocol='run-disjoint:shots=2']"


@pytest.fixture(scope="module")
def browser():
    if MISSING:
        pytest.skip(MISSING)
    with chromium() as opened:
        yield opened


@contextmanager
def emulating(browser, width=0, **media):
    """A phone of this width, or a medium such as print."""
    phone = {"width": width, "height": 2 * width, "deviceScaleFactor": 1, "mobile": bool(width)}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
    try:
        yield
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "", "features": []})


class Page:
    def __init__(self, browser, path):
        self.browser, self.address = browser, path.as_uri()
        browser.get("about:blank")
        browser.get_log("performance")
        browser.get(self.address)

    def until(self, condition):
        return WebDriverWait(self.browser, 60, 0.1).until(lambda _: condition())

    def one(self, selector):
        node = self.until(lambda: self.browser.find_element("css selector", selector))
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", node)
        return node

    def texts(self, selector):
        visible = "[...document.querySelectorAll(arguments[0])].filter(node => node.checkVisibility())"
        script = f"return {visible}.map(node => node.textContent)"
        return self.browser.execute_script(script, selector)

    def drawn(self, chart, part):
        self.one(chart)
        self.one(f"{chart} {part}")
        return self.texts(f"{chart} {part}")

    def assert_quiet(self):
        events = [json.loads(entry["message"])["message"] for entry in self.browser.get_log("performance")]
        urls = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
        assert {re.split("[?#]", url)[0] for url in urls if not url.startswith(("data:", "blob:", "chrome"))} == {
            self.address
        }
        assert [entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"] == []
        assert self.texts("a[*|href]:not([href^='#'])") == []


@pytest.fixture(scope="module")
def board(workshop):
    return rigbench.report(workshop / "wide", out=workshop / "site").page


@pytest.fixture
def page(browser, board):
    opened = Page(browser, board)
    yield opened
    opened.assert_quiet()


def test_sorting_and_filtering(page):
    names = f"{SCORE_TABLE} td.method a"
    assert page.texts(names) == ["centroid", "centroid:sharpness=2.0", "guess"]
    assert page.texts(f"{SCORE_TABLE} td.rank") == ["1=", "1=", "3"]
    for first in ("centroid", "guess"):
        page.one(f"{SCORE_TABLE} th:nth-child(3) button").click()
        assert page.texts(names)[0] == first

    tables = len(page.texts(".score-table"))
    page.one("#settings").click()
    assert len(page.texts(".score-table")) == tables + 2
    page.one("#search").send_keys("GUE")
    assert set(page.texts("td.method a")) == {"guess"}
    assert page.drawn(".ladder .chart", ".legendtext") == ["guess"]
    Select(page.one("#protocol")).select_by_value("run-disjoint:shots=2")
    assert len(page.texts(".score-table")) == 2
    Select(page.one("#dataset")).select_by_visible_text("single")
    assert page.texts("#filtered")[0].startswith("Showing 1 of")
    assert "Each class has a single specimen" in page.texts(".notice")[0]


def test_a_row_opens_with_its_labels_as_text(page):
    page.one(f"{SCORE_TABLE} tr[data-name='guess'] a").click()
    labels = sorted([*AWKWARD, "healthy"])
    assert page.texts("dialog .recall td.method") == labels
    assert page.texts("dialog .recall td.number") == ["0.000" if label != labels[0] else "1.000" for label in labels]
    assert page.drawn("dialog .chart", ".ytick text") == labels
    assert page.texts("dialog .heatmap-label text") == ["36", "0", "0", "0"] * 4  # 4 tasks x 9 runs
    assert page.texts("dialog pre")[0].startswith("bench run -d manifest:path=rig -p run-disjoint:shots=2 -m guess")
    assert page.texts("dialog b") == []
    facts = dict(zip(page.texts("dialog dt"), page.texts("dialog dd"), strict=True))
    assert (facts["False alarms"][:7], facts["Missed faults"][:7]) == ("1.000 (", "0.000 (")

    page.browser.refresh()
    assert page.texts("dialog h2") == ["guess"]
    page.one("dialog .close").click()
    assert page.texts("dialog") == []
    assert page.texts(".unscored p")[0] == f"It cannot learn {AWKWARD[0]}."


def test_the_ladder_the_costs_and_the_first_screen_are_drawn(page):
    steps = [
        "window-mixed (mixed)",
        "window-mixed (disjoint)",
        "run-disjoint:shots=2",
        "cross-load",
        "specimen-disjoint",
    ]
    assert page.texts(".ladder th small") == steps
    assert len(page.drawn(".ladder .chart", ".scatterlayer .point")) == 3 * len(steps)
    page.one(f"{SCORE_TABLE} .cost summary").click()
    assert len(page.drawn(f"{SCORE_TABLE} .chart:first-child", ".scatterlayer .point")) == 3
    assert page.texts("#overall tr[data-name='guess'] .score b") == ["0.100"]  # F1 is 0.4 for one class of four.
    assert "has the best score, and is clearly ahead of 1 of the 2" in page.texts("#overall h2")[0]
    assert page.drawn("#overall .chart", ".legendtext") == page.texts("#overall td.method b")
    assert page.texts("article[data-protocol='window-mixed'].unranked .rank") == []


def test_back_closes_a_row_and_undoes_a_filter(page):
    Select(page.one("#dataset")).select_by_visible_text("single")
    page.one("#search").send_keys("guess")
    filtered = f"{page.address}?search=guess&dataset=single"
    for close in (page.browser.back, lambda: page.one("dialog .close").click()):
        page.one("#data-2 td.method a[href]:not([hidden] *)").click()
        assert page.texts("dialog h2") == ["guess"] and page.browser.current_url.startswith(f"{filtered}#row-")
        close()
        page.until(lambda: page.browser.current_url == filtered and not page.texts("dialog"))
    page.browser.back()
    page.until(lambda: len(page.texts("td.method a")) == 3)
    assert (page.one("#search").get_property("value"), page.one("#dataset").get_property("value")) == ("", "single")
    page.browser.get("about:blank")
    page.browser.back()
    assert (page.one("#dataset").get_property("value"), len(page.texts("td.method a"))) == ("single", 3)


def test_a_link_opens_a_filtered_view(page):
    page.browser.get(f"{page.address}?search=sharp&protocol=cross-load&settings=1&dataset=unknown")
    assert page.texts("td.method a") == ["centroid:sharpness=2.0"] * 3
    assert page.one("#settings").is_selected() and page.one("#protocol").get_property("value") == "cross-load"


def test_a_copied_command_runs_from_the_boards_root(browser, here):
    Path("my data").mkdir()
    shutil.move("rig", "my data")
    Path("board.toml").write_text(SUITE.replace('"rig"', '"my data/rig"'))
    (record,) = rigbench.run(methods="feature-proto", suite="board.toml", jobs=0, out="bob").records
    page = Page(browser, rigbench.report("bob", suite="board.toml").page.absolute())
    page.one("td.method a").click()
    browser.execute_cdp_cmd(
        "Browser.grantPermissions", {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}
    )
    page.one(".command button").click()
    page.until(lambda: page.texts(".command button") == ["Copied"])
    command = browser.execute_async_script("navigator.clipboard.readText().then(arguments[0])")
    assert command == "bench run --suite board.toml -m feature-proto"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    output = subprocess.check_output(f"{command} --json", shell=True, env=os.environ | {"PATH": path})
    assert [(row["id"], row["score"]) for row in json.loads(output)] == [(record["id"], record["score"])]


def test_a_method_keeps_its_colour(page):
    def colours(chart):
        page.drawn(chart, ".legendtext")
        return dict(
            page.browser.execute_script(
                "return arguments[0].data.filter(line => line.name).map(line => [line.name, line.marker.color])",
                page.one(chart),
            )
        )

    overall = colours("#overall .chart")
    assert len(set(overall.values())) == 3
    page.one(f"{SCORE_TABLE} .cost summary").click()
    assert colours(f"{SCORE_TABLE} .chart") == overall
    page.one("#search").send_keys("guess")
    assert colours(".ladder .chart") == {"guess": overall["guess"]}


def test_a_dark_page_saves_a_light_chart_with_its_title(page, tmp_path):
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    with emulating(page.browser, features=[{"name": "prefers-color-scheme", "value": "dark"}]):
        dark = page.one(".ladder").value_of_css_property("background-color")
        assert dark == "rgba(26, 33, 42, 1)"
        page.until(lambda: page.one(".ladder .main-svg").value_of_css_property("background-color") == dark)
        page.one(".ladder .save").click()
        page.until((saved := tmp_path / "leak-ladder-on-rig.svg").exists)
    assert "Leak ladder on rig" in saved.read_text() and "rgb(26, 33, 42)" not in saved.read_text()


def test_in_print_each_table_names_its_dataset_and_each_mark_is_explained(page):
    with emulating(page.browser, media="print"):
        assert {heading.split(" on ")[1].removesuffix("leaky") for heading in page.texts("#data-1 h3")} == {"rig"}
        marks = {re.sub(r"^\d+", "N", mark) for mark in page.texts("article .mark, figure .mark")}
        assert marks == set(page.texts(".glossary .mark")) == {"leaky", "skipped", "N variants"}
        assert page.texts("button.save, #filters") == []


def test_the_page_fits_a_phone_and_names_the_ladders_hidden_columns(page):
    with emulating(page.browser, 360):
        for selector in ("html", f"{SCORE_TABLE} .scroll"):
            node = page.one(selector)
            assert node.get_property("scrollWidth") <= node.get_property("clientWidth") <= 360
        page.until(lambda: page.texts(".ladder .scroll-cue"))
        assert page.texts(".ladder .scroll-cue")[0].startswith("Scroll for ")


def test_a_document_keeps_its_labels_as_text(browser, tmp_path):
    labels = [*AWKWARD, "<a href='x'>y</a>", "%{x}"]
    blocks = [
        Chart("Bars", "ranking", [Series(labels[0], labels, [5, 4, 3, 2, None])]),
        Heatmap("Map", labels, ["a"], [[1], [2], [3], [4], [float("nan")]]),
        Table(labels[0], ["label"], [[label] for label in labels]),
    ]
    write_document(Document("Doc", [Section("One", blocks)], simulated=True), tmp_path / "doc.html")
    page = Page(browser, tmp_path / "doc.html")
    for number in (1, 2):
        assert page.drawn(f"figure:nth-of-type({number})", ".ytick text") == labels
    assert page.texts("td") == labels
    assert page.texts(".annotation-text") == page.texts("h3 .mark")[:2] == ["simulated"] * 2
    page.assert_quiet()


def test_on_a_phone_a_heatmap_shows_its_values_and_hidden_columns_are_named(browser, tmp_path):
    names = [f"class {index}" for index in range(20)]
    blocks = [
        Table("Wide", [*names, "Score"], [[0.5] * 21]),
        Table("Narrow", ["Score"], [[0.5]]),
        Heatmap("Map", ["a", "b"], names, [[*range(20)], [*range(20, 40)]]),
    ]
    write_document(Document("Doc", [Section("One", blocks)]), tmp_path / "doc.html")
    with emulating(browser, 375):
        page = Page(browser, tmp_path / "doc.html")
        page.one(".heatmap .scroll-cue")
        assert page.texts(".heatmap td") == list(map(str, range(40)))
        assert [cue.startswith("Scroll for class") for cue in page.texts(".scroll-cue")] == [True, True]
        browser.execute_script(
            "const box = arguments[0]; box.scrollLeft = box.scrollWidth - box.clientWidth - 20", page.one(".scroll")
        )
        page.until(lambda: page.texts(".scroll-cue")[0] == "Scroll for Score →")
        assert browser.execute_script("return document.documentElement.scrollWidth") == 375
        page.assert_quiet()


def test_the_page_names_no_folder_or_user(board, workshop):
    own = board.read_text(encoding="utf-8")
    assert workshop.parent.name not in own
    assert f"pytest-of-{getpass.getuser()}" not in own
