import json

import numpy as np
import pandas as pd
import pytest

import rigbench
from rigbench import Dataset, InputError
from rigbench.cli.main import main
from rigbench.commands.inspect.channel_defects import defects
from rigbench.commands.inspect.curves import envelope_spectrum, spectrum
from rigbench.registry.registry import Registry

RATE, SAMPLES = 2000, 2048


def clean(seed=0):
    """A manifest and its recordings: three classes whose level rises with fault and speed, on a 12-bit converter."""
    rng, time, rows, signals = np.random.default_rng(seed), np.arange(SAMPLES) / RATE, [], {}
    for index, label in enumerate(("healthy", "inner", "outer")):
        for number in range(6):
            name, speed = f"{label}{number}", (600, 1800)[number % 2]
            level = (1 + 2 * index) * speed / 600 * rng.uniform(0.8, 1.2)
            x = level * (np.sin(2 * np.pi * speed / 60 * time) + rng.normal(0, 0.5, SAMPLES))
            current = 5 * np.sin(2 * np.pi * 50 * time + rng.uniform(0, 6)) + rng.normal(0, 0.01, SAMPLES)
            signals[name] = pd.DataFrame(
                {"vibration": x, "current": current, "tacho": 5.0 * (time * 10 % 1 < 0.1)}
            ).round(2)
            rows.append({"file": f"{name}.parquet", "label": label, "sample_rate_hz": RATE, "speed_rpm": speed,
                         "recorded": f"2025-03-0{1 + number % 3}", "machine": "ab"[number // 3]})  # fmt: skip
    return pd.DataFrame(rows, index=list(signals)), signals


def inspect(folder, runs, signals):
    runs.to_csv(folder / "runs.csv", index=False)
    for name, signal in signals.items():
        signal.to_parquet(folder / f"{name}.parquet")
    return rigbench.inspect(folder, jobs=1, out=None)


def findings(inspection):
    return [(item.kind, *(run.removesuffix(".parquet") for run in item.runs)) for item in inspection.findings]


@pytest.mark.parametrize("seed", range(3))
def test_a_clean_dataset_has_no_finding(tmp_path, seed):
    assert inspect(tmp_path, *clean(seed)).findings == []


def test_a_truncated_run_and_a_misspelt_label_are_found(tmp_path):
    runs, signals = clean()
    signals["inner1"] = signals["inner1"][:700]
    runs.loc["outer2", "label"] = "outr"
    assert findings(inspect(tmp_path, runs, signals)) == [("short", "inner1"), ("label", "outer2")]


def test_a_channel_that_varies_more_in_some_runs_is_not_in_another_unit(tmp_path):
    runs, signals = clean()
    rng = np.random.default_rng(99)
    for index, signal in enumerate(signals.values()):
        signal["torque"] = 20 + rng.normal(0, 0.1, SAMPLES) + (index % 5 == 0) * np.linspace(-8, 8, SAMPLES)
    assert inspect(tmp_path, runs, signals).findings == []


def test_each_planted_defect_is_found_and_nothing_else(tmp_path):
    runs, signals = clean()
    signals["healthy0"]["vibration"] = signals["healthy0"].vibration.clip(-1.5, 1.5)
    signals["healthy1"].loc[500:579, "vibration"] = 0.25
    signals["healthy2"].loc[100:109, "current"] = np.nan
    signals["healthy3"].loc[SAMPLES - 200 :] = 0.0
    signals["healthy4"]["current"] = 1.0
    signals["inner2"] = signals["inner0"]
    signals["inner3"].loc[:511] = 1.1 * signals["inner1"].loc[SAMPLES - 512 :].to_numpy() + 0.003
    signals["inner4"]["vibration"] *= 9.81
    signals["outer1"] = signals["outer1"].drop(columns="current")
    runs.loc["outer2", "sample_rate_hz"] = 4000
    inspection = inspect(tmp_path, runs, signals)
    assert findings(inspection) == [
        ("missing", "healthy2"), ("zero-padded", "healthy3"), ("constant", "healthy1"), ("constant", "healthy4"),
        ("clipped", "healthy0"), ("duplicate", "inner0", "inner2"), ("overlap", "inner1", "inner3"),
        ("channels", "outer1"), ("units", "inner4"), ("sample rate", "outer2"),
    ]  # fmt: skip
    details = " ".join(item.detail for item in inspection.findings)
    for fact in ("10 samples from 0.05 s", "200 samples from 0.924 s", "share 512 samples, from 0.768 s and 0 s"):
        assert fact in details


def test_findings_and_protocols_say_what_bench_run_does(tmp_path):
    runs, signals = clean()
    runs["speed_rpm"], runs["machine"] = 600, "a"
    for number in range(6):
        for day, label in enumerate(("healthy", "inner", "outer")):
            signals[f"{label}{number}"]["time"] = 1.7e9 + 86400 * day + (np.arange(SAMPLES) + number * SAMPLES) / RATE
    inspection = inspect(tmp_path, runs, signals)
    details = [item.detail for item in inspection.findings if item.kind == "one clock"]
    assert details == ["the second starts where the first ends. `bench run` joins them into one run"] * 15
    assert not next(item for item in inspection.protocols if item.protocol == "run-disjoint").supported
    signals["outer0"] = 2 * signals["inner0"].drop(columns="time")
    (copy,) = (item for item in inspect(tmp_path, runs, signals).findings if item.kind == "duplicate")
    assert "labelled 'inner' and 'outer'. `bench run` refuses them" in copy.detail


@pytest.mark.parametrize("column", ["recorded", "machine", "length", "sample rate"])
def test_a_column_that_gives_the_label_away_is_found(tmp_path, column):
    runs, signals = clean()
    order = np.arange(len(runs))
    if column == "recorded":
        runs["recorded"] = [f"2025-03-{1 + index // 6:02}T10:{index:02}" for index in order]
    elif column == "machine":
        runs["machine"] = np.where(runs.label == "healthy", "new", "old")
    elif column == "length":
        signals = {
            name: signal[: SAMPLES - index - 300 * (index // 6)] for index, (name, signal) in enumerate(signals.items())
        }
    else:
        runs["sample_rate_hz"] = np.where(runs.label == "healthy", 4000, RATE)
    inspection = inspect(tmp_path, runs, signals)
    assert [item.column for item in inspection.predictors if item.predicts] == [column]
    assert ("predicts label",) in findings(inspection)


def test_one_damaged_file_is_a_finding_and_the_rest_are_still_inspected(tmp_path):
    inspect(tmp_path, *clean())
    (tmp_path / "outer5.parquet").write_bytes(b"PAR1 and no more")
    inspection = rigbench.inspect(tmp_path, out=None)
    assert (findings(inspection), len(inspection.catalogue.runs)) == ([("unreadable", "outer5")], 17)


def test_it_says_which_protocols_the_data_can_support(tmp_path):
    supported = {item.protocol: item.supported for item in inspect(tmp_path, *clean()).protocols}
    expected = {"run-disjoint": True, "cross-speed": True, "cross-load": False, "group-disjoint:by=machine": True}
    assert supported.items() >= expected.items()


@pytest.mark.parametrize(
    "x",
    [
        np.round(100 * np.sin(np.arange(20_000) / 37)),
        np.round(np.cumsum(np.random.default_rng(0).normal(0, 0.02, 20_000))),
        np.round(np.random.default_rng(0).normal(0, 0.6, 20_000)),
        np.repeat([0.0, 20, 15, 20, 0], 4000),
    ],
    ids=["a noiseless sine", "a slow coarse drift", "a few converter steps", "a set-point"],
)
def test_a_channel_that_normally_repeats_its_values_has_no_defect(x):
    assert list(defects(x, "other", 1000)) == []


@pytest.mark.parametrize("start", [*range(9), 987])
def test_the_shortest_constant_stretch_is_found_wherever_it_starts(start):
    x = np.random.default_rng(0).normal(size=1003)
    x[start : start + 16] = 0.5
    assert list(defects(x, "vibration", 0)) == [("constant", f"16 samples from sample {start}")]


def test_the_spectra_peak_at_a_tone_and_at_the_rate_of_its_modulation():
    time = np.arange(2**15) / 16_384
    x = 2 * (1 + 0.5 * np.sin(2 * np.pi * 107 * time)) * np.sin(2 * np.pi * 4000 * time)
    for curve, frequency, amplitude in ((spectrum, 4000, 2), (envelope_spectrum, 107, 0.5)):
        frequencies, amplitudes = curve(x, 16_384)
        assert (frequencies[amplitudes.argmax()], amplitudes.max()) == pytest.approx((frequency, amplitude), rel=0.01)


@pytest.mark.parametrize("samples", [12_000, 30_011])
def test_the_envelope_spectrum_peaks_at_the_impact_rate_beside_a_louder_shaft_tone(samples):
    time = np.arange(samples) / 12_000
    since_impact = time % (1 / 162)
    x = np.exp(-900 * since_impact) * np.sin(2 * np.pi * 3300 * since_impact) + 5 * np.sin(2 * np.pi * 30 * time)
    frequencies, amplitudes = envelope_spectrum(x, 12_000)
    assert frequencies[amplitudes.argmax()] == pytest.approx(162, abs=0.5)


@pytest.mark.parametrize("name", ["hydraulic", "bearing-speeds"])
def test_real_recordings_with_no_known_defect_have_no_finding(shared, name):
    assert rigbench.inspect(shared / "data" / name, out=None).findings == []


def bare_files(folder, labels):
    for label in labels:
        (folder / label).mkdir(parents=True, exist_ok=True)
        for number in range(2):
            np.savetxt(
                folder / label / f"{number}.csv", np.random.default_rng([number, *label.encode()]).normal(size=300)
            )


def test_the_command_writes_a_page_and_a_manifest_that_reads_back_and_is_never_overwritten(tmp_path, capsys):
    bare_files(tmp_path, ["healthy", "=1+1"])
    with pytest.raises(SystemExit, match="0"):
        main(["inspect", str(tmp_path), "--write-manifest", "--json", "--out", "pages"])
    record = json.loads(capsys.readouterr().out)
    assert (record["runs"], [item["kind"] for item in record["findings"]]) == (
        {"=1+1": 2, "healthy": 2},
        ["sample rate"],
    )
    (page,) = tmp_path.cwd().glob("pages/inspect-*.html")
    assert "Envelope spectra" in page.read_text("utf-8")
    written = (tmp_path / "runs.csv").read_bytes()
    assert b"\n =1+1/0.csv, =1+1," in written
    again = Registry().build(Dataset, tmp_path)
    assert (again.name, again.catalogue().labels) == ("manifest", ("=1+1", "healthy"))
    with pytest.raises(InputError, match="already there"):
        rigbench.inspect(tmp_path, write_manifest=True)
    assert (tmp_path / "runs.csv").read_bytes() == written


def test_a_written_manifest_keeps_the_columns_that_the_folders_give(tmp_path):
    names = [
        f"{machine}/{rpm}/{label}" for machine in ("pump", "=fan") for rpm in ("900rpm", "1797.5") for label in "ab"
    ]
    bare_files(tmp_path, names)
    folders = {"path": tmp_path, "folders": ["machine", "speed_rpm", "label"], "sample_rate": 100}
    dataset = Registry().build(Dataset, {"name": "folder-per-label", **folders})
    before = {run.id: (run.label, run.columns) for run in dataset.catalogue().runs}
    rigbench.inspect(dataset, write_manifest=True, out=None)
    after = {run.id: (run.label, run.columns) for run in Registry().build(Dataset, tmp_path).catalogue().runs}
    assert after == before
    assert after["=fan/1797.5/b/0.csv"] == ("b", {"machine": "=fan", "speed_rpm": 1797.5})


def test_a_folder_with_no_labels_gets_a_manifest_to_label(tmp_path):
    bare_files(tmp_path, ["all"])
    assert rigbench.inspect(tmp_path / "all", write_manifest=True) is None
    assert pd.read_csv(tmp_path / "all" / "runs.csv").file.tolist() == ["0.csv", "1.csv"]
