"""A cached result is never stale, and a hit costs nothing."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fakes import Centroid, Tones
from rogues import Logged

import rigbench
from rigbench.registry.registry import Registry
from rigbench.store import fingerprint

PLUGIN = """
import numpy as np
import rigbench

@rigbench.register("constant")
class Constant(rigbench.Method):
    def fit(self, support, validation):
        from constant_helper import FAVOURITE
        self.answer = np.eye(len(support.classes))[FAVOURITE]

    def predict_proba(self, query):
        return np.tile(self.answer, (len(query), 1))
"""


def run(method, dataset=None, protocol="run-disjoint", **options):
    options = {"seeds": [1], "jobs": 0} | options
    return rigbench.run(dataset or Tones(), method, protocol, **options).rows[0]


def write_rig(folder, seed=0):
    folder.mkdir(exist_ok=True)
    rng, lines = np.random.default_rng(seed), ["file,label,sample_rate_hz"]
    for name in (f"{label}{number}" for label in "ab" for number in range(4)):
        np.save(folder / f"{name}.npy", rng.normal(0, 1, 256))
        lines.append(f"{name}.npy,{name[0]},100")
    (folder / "runs.csv").write_text("\n".join(lines))
    return folder


def test_a_repeated_call_fits_nothing_and_reports_the_first_calls_times(fit_log):
    first = run(Logged(seconds=0.01))
    again, elsewhere = run(Logged(seconds=0.01)), run(Logged(seconds=0.01), out="other")
    assert len(list(fit_log.iterdir())) == 3
    assert (first.cached, again.cached, elsewhere.cached) == (False, True, True)
    for row in (again, elsewhere):
        assert np.array_equal(row.predictions.fit_s, first.predictions.fit_s)
        assert row.header.features_s == first.header.features_s


def test_a_decision_rule_makes_its_own_row_and_refits_nothing(fit_log):
    rows = rigbench.run(Tones(), [Logged(), Logged(decision="vote")], "run-disjoint", seeds=[1], jobs=0).rows
    assert len(list(fit_log.iterdir())) == 3
    assert [row.header.decision for row in rows] == ["mean", "vote"]
    assert len(list(Path("results/rows").iterdir())) == 2


@pytest.mark.parametrize(
    "change", [{"method": Centroid(sharpness=2)}, {"dataset": Tones(seed=1)}, {"window": 32}, {"channels": "x"}]
)
def test_a_changed_parameter_or_view_is_computed_afresh(change):
    before, after = run(Centroid()), run(**{"method": Centroid()} | change)
    assert not after.cached
    assert after.header.id != before.header.id
    assert not np.array_equal(after.predictions.probabilities, before.predictions.probabilities)


def test_editing_a_plugins_helper_module_invalidates_its_results(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("constant.py").write_text(PLUGIN)
    rows = []
    for text in ("FAVOURITE = 0", None, "FAVOURITE = 1  # edited"):
        if text:
            Path("constant_helper.py").write_text(text)
        rows.append(run("constant", plugins="constant.py", jobs=1))
    assert [(row.cached, row.predictions.probabilities[0].argmax()) for row in rows] == [
        (False, 0),
        (True, 0),
        (False, 1),
    ]
    assert rows[2].header.earlier_code == (rows[0].header.code,)


def test_settings_that_a_plugin_reads_on_import_are_part_of_its_key(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    source = PLUGIN.replace("        from constant_helper import FAVOURITE\n", "")
    settings = "import json, pathlib\nFAVOURITE = json.loads(pathlib.Path('a.json').read_text())"
    Path("constant.py").write_text(settings + source)
    rows = []
    for text in ("0", "0", "1"):
        Path("a.json").write_text(text)
        rows.append(run("constant", plugins="constant.py"))
    assert [row.cached for row in rows] == [False, True, False]
    assert [row.predictions.probabilities[0].argmax() for row in rows] == [0, 0, 1]


def test_another_library_version_invalidates_results(monkeypatch):
    run(Centroid())
    versions = fingerprint.installed_versions()
    monkeypatch.setattr(fingerprint, "installed_versions", lambda: versions | {"torch": "0"})
    assert run(Centroid()).cached
    monkeypatch.setattr(fingerprint, "installed_versions", lambda: versions | {"numpy": "0"})
    assert not run(Centroid()).cached


def test_the_key_covers_a_library_that_is_loaded_without_an_import_statement():
    method = Registry().build(rigbench.Method, "xgboost")
    assert "xgboost" in fingerprint.Fingerprints().code(method).libraries


def test_code_without_readable_source_is_never_cached():
    class Local(Centroid):
        pass

    assert [run(Local()).cached for _ in range(2)] == [False, False]


def test_an_edited_recording_is_noticed_even_with_its_size_and_time_put_back():
    file = write_rig(Path("rig")) / "a0.npy"
    before, status = run(Centroid(), "rig"), file.stat()
    np.save(file, np.load(file) * 3)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = run(Centroid(), "rig")
    assert not np.array_equal(after.predictions.probabilities, before.predictions.probabilities)


def test_a_renamed_folder_is_the_same_data():
    before = run(Centroid(), write_rig(Path("rig")))
    after = run(Centroid(), Path("rig").rename("other"))
    assert (after.cached, after.header.id, after.header.dataset) == (True, before.header.id, "other")


def test_identical_recordings_count_as_one_run_and_may_not_disagree_on_their_label():
    folder = write_rig(Path("rig"))
    np.save(folder / "a1.npy", np.load(folder / "a0.npy")[:, None])
    row = run(Centroid(), folder)
    assert len(row.catalogue.runs) == 7
    assert "a1.npy (same as a0.npy)" in row.header.notes[0]
    np.save(folder / "b1.npy", np.load(folder / "a0.npy"))
    with pytest.raises(rigbench.InputError, match=r"a0\.npy and b1\.npy are the same recording"):
        run(Centroid(), folder)


def test_a_fully_cached_call_imports_no_learner_and_starts_no_worker():
    script = (
        "import sys, rigbench\n"
        "rigbench.run('motor-sim', 'xgboost', 'run-disjoint:classes=[health,bend]', seeds=[1], out=sys.argv[1])\n"
        "print(sorted({'xgboost', 'sklearn', 'torch', 'scipy.stats', 'pandas', 'loky'} & set(sys.modules)))"
    )
    loaded = [subprocess.check_output([sys.executable, "-c", script, out], text=True).strip() for out in "aab"]
    assert "loky" in loaded[0]
    assert loaded[1] == "[]"
    assert loaded[2] in ("[]", "['pandas']")  # Arrow imports it to write the row.


def test_pruning_frees_the_cache_and_spares_results_and_downloads_inside_it(monkeypatch):
    cache = Path(os.environ["RIGBENCH_CACHE"])
    run(Centroid(), out=cache / "fits")
    (cache / "views" / "download.zip").write_bytes(b"data")
    size = sum(part.bytes for part in rigbench.cache())
    assert sum(part.bytes for part in rigbench.cache(prune=True, older_than=1)) == size > 0
    assert 0 < sum(part.bytes for part in rigbench.cache(prune=True, max_size=size / 2e6)) <= size / 2
    assert sum(part.entries for part in rigbench.cache(prune=True)) == 0
    assert sorted(path.suffix for path in cache.rglob("*") if path.is_file()) == [".html", ".parquet", ".zip"]


def test_a_stored_row_follows_an_edit_of_the_unit_that_its_protocol_promises():
    source = """
from dataclasses import replace
import rigbench
from rigbench.plugins.protocols.run_disjoint import RunDisjoint

@rigbench.register("mine")
class Mine(RunDisjoint):
    def settings(self, catalogue, draw):
        return [replace(s, promise=rigbench.Promise(unit="UNIT")) for s in super().settings(catalogue, draw)]
"""
    for unit in ("run", "speed_rpm"):
        Path("mine.py").write_text(source.replace("UNIT", unit))
        (row,) = rigbench.run(Tones(), Centroid(), "mine", plugins="mine.py", seeds=[1], jobs=0).rows
        assert row.header.promise.unit == unit
