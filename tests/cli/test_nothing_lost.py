"""What a user keeps in the results folder stays there, and what a row has been through is shown."""

from pathlib import Path

import numpy as np
import pytest
from fakes import Centroid, Tones

import rigbench
from rigbench.cli.main import main

OPTIONS = {"seeds": [1], "episodes": 1, "jobs": 0}


def test_a_page_that_rigbench_did_not_write_is_kept_and_its_own_is_updated():
    Path("site").mkdir()
    Path("site/index.html").write_text("mine")
    pages = [rigbench.run(Tones(), Centroid(sharpness=n), "run-disjoint", out="site", **OPTIONS).page for n in (1, 2)]
    assert "sharpness=2" in pages[1].read_text(encoding="utf-8")
    assert [*pages, rigbench.report("site", out="site").page] == [Path("site/index-2.html")] * 3
    assert Path("site/index.html").read_text() == "mine"


def test_the_page_of_an_earlier_diagnosis_is_kept():
    random = np.random.default_rng(0)
    for name in [*(f"rig/{label}/{n}" for label in "ab" for n in range(3)), "monday", "tuesday"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        np.save(name, random.normal(size=512))
    rig = "folder-per-label:path=rig,sample_rate=100"
    pages = {day: rigbench.diagnose(rig, f"{day}.npy", "knn", jobs=0).page for day in ("monday", "tuesday")}
    for day, page in pages.items():
        assert f"{day}.npy" in page.read_text(encoding="utf-8")


def test_the_terminal_names_datasets_by_the_parameter_that_differs(bench, capsys):
    with pytest.raises(SystemExit):
        main([*bench[1:], "-d", "tones:noise=2", "-m", "centroid", "-p", "run-disjoint", "--jobs", "0"])
    titles = [line.partition(" |")[0] for line in capsys.readouterr().out.splitlines() if " | " in line]
    assert titles == ["tones", "tones:noise=2.0"]


def test_a_development_row_on_test_runs_counts_as_a_variant_tried():
    rigbench.run(Tones(), Centroid(sharpness=2), "run-disjoint", dev=True, jobs=0)
    rigbench.run(Tones(), Centroid(), "run-disjoint", jobs=0)
    assert [record["variants"] for record in rigbench.report("results").records if not record["dev"]] == [2]


def test_a_row_whose_code_now_fails_is_marked_on_the_page():
    for body in ("pass", "raise ValueError('broken today')"):
        Path("mine.py").write_text(
            "import rigbench, fakes\n@rigbench.register('mine')\nclass Mine(fakes.Centroid):\n"
            f"    def fit(self, *batches):\n        super().fit(*batches)\n        {body}\n"
        )
        page = rigbench.run(Tones(), "mine", "run-disjoint", plugins="mine.py", **OPTIONS).page
    assert "The last run failed: ValueError: broken today" in page.read_text(encoding="utf-8")
    assert rigbench.report("results").records[0]["caveats"] == ["out of date"]


def test_a_huge_range_of_seeds_is_refused_before_it_is_built():
    with pytest.raises(rigbench.InputError, match="over the limit"):
        rigbench.run(Tones(), Centroid(), "run-disjoint", seeds=range(10**12))


@pytest.mark.parametrize("count", [1, 2])
def test_seeds_from_numpy_are_the_seeds_that_run(count):
    results = rigbench.run(Tones(), Centroid(), "run-disjoint", seeds=np.arange(count), episodes=1, jobs=0, out=None)
    assert [task.seed for task in results.rows[0].tasks] == list(range(count))
