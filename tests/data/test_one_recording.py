"""Files that overlap, copy each other or continue one clock are one run."""

from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from fakes import Centroid
from scipy.io import wavfile

import rigbench
from rigbench import Catalogue, Channel, Dataset, File, InputError, Run, Signal, Windowing
from rigbench.commands.diagnose.relatives import without_relatives
from rigbench.data import measurements
from rigbench.data.measuring import measured
from rigbench.data.reading import read_at_rate
from rigbench.registry.registry import Registry

REGISTRY = Registry()
_LOADS = Counter()  # Private, so that it is no part of the cache key.
QUICK = {"window": 64, "windows": 4, "jobs": 0, "out": None}
NOW = 1_700_000_000


def noise(seed, samples=2000, channels=1):
    return np.random.default_rng(seed).normal(size=(channels, samples))


class Arrays(Dataset):
    """As little as a plugin can write. Files are named LABEL_NAME.npy."""

    path: Path = Path()

    def catalogue(self):
        runs = [Run(p.stem, p.stem.split("_")[0], (File(p),), sample_rate=1000) for p in self.path.glob("*.npy")]
        return Catalogue(tuple(runs), (Channel("x"), Channel("y")), windowing=Windowing(64, 4))

    def load(self, run):
        _LOADS[run.id] += 1
        values = np.load(run.files[0].path)
        return Signal(values, ("x", "y")[: len(values)])


def arrays(**signals):
    for name, values in signals.items():
        np.save(name, values)
    return Arrays()


def whole(dataset, run, channels=("x",)):
    return read_at_rate(run.sample_rate, dataset, run, list(channels), [(0, run.samples)])[0]


def write(name, columns, times=None):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    columns = {key: [f"{v:.5f}" for v in np.ravel(values)] for key, values in columns.items()}
    if times is not None:
        columns = {"time": [t if isinstance(t, str) else f"{t:.4f}" for t in times], **columns}
    path.write_text("\n".join(map(",".join, [columns, *zip(*columns.values(), strict=True)])))
    return path


def timed(name, start, spell=lambda seconds: seconds):
    """Three seconds of noise at 100 Hz."""
    return write(name, {"vib": noise(list(name.encode()), 300)}, [spell(start + n / 100) for n in range(300)])


def folder(spec="rig"):
    return REGISTRY.build(Dataset, spec)


def members(catalogue):
    return [[part.run.id for part in run.parts] or [run.id] for run in catalogue.runs]


def test_overlapping_files_are_one_run_per_class_and_get_no_run_disjoint_score():
    signals = {label: noise(seed, 8000) for seed, label in enumerate(("healthy", "inner", "outer"))}
    dataset = arrays(**{f"{label}_{n}": x[:, 250 * n :][:, :2000] for label, x in signals.items() for n in range(12)})
    catalogue = measured(dataset)
    assert [(run.id, run.samples) for run in catalogue.runs] == [(f"{label}_0", 4750) for label in signals]
    assert "36 files count as 3 runs: healthy_0 (with healthy_1, healthy_2 and 9 more)" in catalogue.notes[0]
    (row,) = rigbench.run(dataset, Centroid(), "run-disjoint:shots=all", **QUICK).rows
    assert row.header.status == "skipped"


def test_rescaled_copies_count_once_and_score_as_their_originals_do():
    originals = {f"{label}_{n}": noise([k, n]) for k, label in enumerate("abc") for n in range(6)}
    (alone,) = rigbench.run(arrays(**originals), Centroid(), "run-disjoint:shots=all", **QUICK).rows
    dataset = arrays(**{f"{name}x{gain}": gain * x for name, x in originals.items() for gain in (1.001, 0.999)})
    (row,) = rigbench.run(dataset, Centroid(), "run-disjoint:shots=all", **QUICK).rows
    assert len(row.catalogue.runs) == 18
    np.testing.assert_array_equal(row.predictions.probabilities, alone.predictions.probabilities)


@pytest.mark.parametrize(
    "copy",
    [lambda x: -x, lambda x: 1e-7 * x + 1, lambda x: np.round(x / 3), lambda x: x[:, 700:1500], lambda x: x[::-1]],
    ids=["negated", "offset", "rounded", "an excerpt", "channels swapped"],
)
def test_a_copy_in_any_form_adds_nothing(copy):
    x = np.round(30 * noise(0, channels=2))
    (run,) = measured(dataset := arrays(a_1=x, a_2=copy(x))).runs
    np.testing.assert_array_equal(whole(dataset, run, "xy"), x)


def test_a_clean_tone_is_found_again_when_rounded_far_above_its_noise_or_cut_in_two():
    def current(seed):
        return np.sin(0.377 * np.arange(2000) + seed) + 1e-4 * noise(seed)

    halves = {"a_3": current(1)[:, :1200], "a_4": current(1)[:, 800:]}
    dataset = arrays(a_1=current(0), a_2=np.round(-3 * current(0), 2), a_5=current(2), **halves)
    assert members(measured(dataset)) == [["a_1", "a_2"], ["a_3", "a_4"], ["a_5"]]


def test_a_copy_in_another_format_is_found():
    x = noise(0) / 8
    write("rig/a/1.csv", {"vib": x}), write("rig/b/1.csv", {"vib": noise(1)})
    wavfile.write("rig/a/2.wav", 1000, (x[0] * 32767).astype("int16"))
    assert members(measured(folder("folder-per-label:path=rig,sample_rate=1000"))) == [
        ["a/1.csv", "a/2.wav"],
        ["b/1.csv"],
    ]


def test_a_chain_in_any_order_at_any_gains_reads_as_the_recording_that_it_was_cut_from():
    x = noise(0, 60_000, 2)
    gains = np.array([[-2.0], [9.81]])
    dataset = arrays(
        a_1=gains * x[:, 19_700:45_000] + 3,
        a_2=x[:, 44_700:] / 7,
        a_3=x[:, :20_000],
        a_4=x[:, 15_000:25_000].round(2),
        a_5=x[:, 16_000:21_000],
        b_1=noise(1, channels=2),
    )
    run, _ = measured(dataset).runs
    np.testing.assert_allclose(whole(dataset, run, "xy"), x, atol=0.01)
    spans = [(0, 10), (19_990, 20_010), (24_000, 46_000), (45_000, 45_001), (59_990, 60_000)]
    for (start, stop), window in zip(spans, read_at_rate(1000, dataset, run, ["y"], spans), strict=True):
        np.testing.assert_allclose(window, x[1:, start:stop], atol=0.01)


def test_files_that_share_only_a_pasted_stretch_are_one_run_that_loses_neither():
    a, b = noise(0, 8000), noise(1, 8000)
    b[:, 3000:6000] = a[:, 2000:5000]
    (run,) = measured(dataset := arrays(a_1=a, a_2=b)).runs
    np.testing.assert_array_equal(whole(dataset, run), np.hstack([a, b]))


@pytest.mark.parametrize(
    ("rows", "start", "cause"),
    [
        ("label\n1.npy,a\n2.npy,b", 0, "are the same recording, labelled 'a' and 'b'. Remove"),
        ("label\n1.npy,a\n2.npy,b", 1500, "share 500 samples, labelled 'a' and 'b'. Correct that, or cut"),
        ("label,specimen\n1.npy,a,p\n2.npy,a,q", 1500, "with the specimen 'p' and 'q'"),
        ("label,speed_rpm\n1.npy,a,900\n2.npy,a,1800", 0, "with the speed_rpm 900.0 and 1800.0"),
    ],
)
def test_shared_signal_under_two_labels_or_conditions_is_refused(rows, start, cause):
    x = noise(0, 4000)
    arrays(**{"1": x[:, :2000], "2": 2 * x[:, start:][:, :2000]})
    Path("runs.csv").write_text("file," + rows)
    with pytest.raises(InputError, match=f"1.npy and 2.npy .*{cause}"):
        measured(folder("manifest:path=.,sample_rate=1000"))


def test_runs_that_are_only_alike_stay_apart():
    time, command = np.arange(2000), noise(99)
    tones = {f"a_{n}": np.round(np.sin(0.3 * time) + 0.003 * noise(n), 2) for n in range(4)}
    injected = {"healthy_1": noise(50), "worn_1": noise(50) + np.sin(0.05 * time)}
    driven = {
        f"{label}_driven{n}": np.vstack([noise([k, n, 7]), command]) for k, label in enumerate("ab") for n in range(4)
    }
    assert len(measured(arrays(**tones, **injected, **driven)).runs) == 14


def date(form):
    return lambda seconds: (datetime(1970, 1, 1) + timedelta(seconds=round(seconds, 2))).strftime(form)


@pytest.mark.parametrize(
    "spell",
    [
        float,
        lambda s: str(round(1000 * s)),
        date("%Y-%m-%d %H:%M:%S.%f"),
        date("%d/%m/%Y %H:%M:%S.%f"),
        date("%d-%b-%Y %H:%M:%S.%f"),
    ],
    ids=["seconds", "milliseconds", "ISO", "day first", "month by name"],
)
def test_files_on_one_clock_are_one_run_until_a_pause_or_a_new_label(spell):
    starts = {"a/9": 0, "a/2": 3, "a/5": 6.5, "b/1": 9.5, "b/2": 12.5, "a/6": 15.5, "a/7": 600, "a/8": 86400 + 603}
    for name, start in starts.items():
        timed(f"rig/{name}.csv", NOW + start, spell)
    catalogue = measured(folder())
    assert members(catalogue) == [
        ["a/9.csv", "a/2.csv", "a/5.csv"], ["a/6.csv"], ["a/7.csv"], ["a/8.csv"], ["b/1.csv", "b/2.csv"]
    ]  # fmt: skip
    assert catalogue.runs[0].samples == 900 and "continue one clock" in catalogue.notes[0]


@pytest.mark.parametrize("start", [0, NOW])
def test_a_clock_that_starts_again_in_each_file_is_no_evidence(start):
    for name in ("a/1", "a/2", "a/3", "b/1", "b/2"):
        timed(f"rig/{name}.csv", start)
    assert len(measured(folder()).runs) == 5


def test_recordings_that_were_each_cut_at_the_same_readings_are_put_together_one_by_one():
    for number, start in enumerate([0, 3, 6, 0, 3, 0], 8):
        timed(f"rig/a/{number}.csv", start)
    timed("rig/b/1.csv", 0)
    expected = [["a/11.csv", "a/12.csv"], ["a/13.csv"], ["a/8.csv", "a/9.csv", "a/10.csv"], ["b/1.csv"]]
    assert members(measured(folder())) == expected


def test_a_new_speed_or_machine_starts_a_new_run_but_slip_does_not():
    rows = [(0, 1783, "p"), (3, 1784, "p"), (6, 900, "p"), (0, 1783, "q"), (3, 1783, "q")]
    lines = ["file,label,sample_rate_hz,recorded,speed_rpm,machine"]
    for number, (second, speed, machine) in enumerate(rows):
        np.save(str(number), noise(number, 3000))
        lines.append(f"{number}.npy,a,1000,2025-03-01T10:00:0{second},{speed},{machine}")
    Path("runs.csv").write_text("\n".join(lines))
    assert members(measured(folder("."))) == [["0.npy", "1.npy"], ["2.npy"], ["3.npy", "4.npy"]]


def test_each_file_is_read_once_and_again_only_when_it_changes(monkeypatch):
    x = noise(0, 3000)
    dataset = arrays(a_1=x[:, :2000], a_2=x[:, 1000:], b_1=noise(1))
    _LOADS.clear()
    cold = measured(dataset)
    with monkeypatch.context() as patch:
        patch.setattr(measurements, "overlaps", None)
        assert measured(dataset) == cold
    assert _LOADS == {"a_1": 1, "a_2": 1, "b_1": 1}
    assert members(measured(arrays(a_2=noise(2), b_2=-noise(1)))) == [["a_1"], ["a_2"], ["b_1", "b_2"]]
    assert _LOADS == {"a_1": 1, "a_2": 2, "b_1": 1, "b_2": 1}


class Declared(Arrays):
    distinct_runs = True

    def measure(self, run):
        return rigbench.Extent(2000, ("x",))


def test_a_dataset_that_declares_its_runs_distinct_is_not_parsed_but_is_checked():
    arrays(a_1=noise(0), a_2=2 * noise(0), b_1=noise(1))
    _LOADS.clear()
    assert len(measured(Declared()).runs) == 3 and not _LOADS
    with pytest.raises(AssertionError, match="share their signal: a_1 and a_2"):
        rigbench.check(Declared())


@pytest.mark.parametrize(
    ("name", "runs"),
    [("bearing-speeds", 21), ("cwru.zip", 39), ("hydraulic", 158), ("motor-phases", 65), ("gearbox-spur", 160)],
)
def test_no_real_run_is_joined_and_no_real_input_dropped(shared, monkeypatch, name, runs):
    dataset = folder(shared / "data" / name)
    monkeypatch.setattr(type(dataset), "distinct_runs", False)
    catalogue = measured(dataset)
    assert (len(catalogue.runs), catalogue.inputs) == (runs, dataset.catalogue().inputs)


def labelled():
    for day, name in enumerate(["a/1", "a/2", "a/3", "b/1", "b/2", "b/3"]):
        write(f"rig/{name}.csv", {"vib": noise(day)}, NOW + 86400 * day + np.arange(2000) / 1000)
    return folder()


@pytest.mark.parametrize(
    ("values", "start", "related"),
    [
        (noise(0), 0, "a/1.csv"),
        (-3 * noise(4), 0, "b/2.csv"),
        (np.hstack([noise(1)[:, 1500:], noise(9)]), 0, "a/2.csv"),
        (noise(9), NOW + 2, "a/1.csv"),
        (noise(9), NOW + 86400 - 2, "a/2.csv"),
        (noise(9), NOW + 3600, None),
    ],
    ids=["identical", "rescaled", "overlapping", "following", "preceding", "separate"],
)
def test_a_labelled_run_of_the_same_recording_as_a_new_one_is_not_fitted_on(values, start, related):
    dataset = labelled()
    new = dataset.new_runs(write("today.csv", {"vib": values}, start + np.arange(values.size) / 1000))
    everything = measured(dataset)
    kept = without_relatives(dataset, everything, new, 1)
    assert set(everything.position) - set(kept.position) == ({related} if related else set())
    assert all(f"{related} (as today.csv)" in note for note in kept.notes) and bool(kept.notes) == bool(related)


def test_a_new_recording_that_continues_the_only_run_of_a_state_is_refused():
    timed("rig/a/1.csv", NOW), timed("rig/a/2.csv", NOW + 3), timed("rig/b/1.csv", NOW + 999)
    dataset = folder()
    with pytest.raises(InputError, match=r"today.csv is the same recording as a/1.csv, which leaves no run of 'a'"):
        without_relatives(dataset, measured(dataset), dataset.new_runs(timed("today.csv", NOW + 6)), 1)


def test_a_diagnosis_fits_on_joined_runs_but_not_on_what_it_is_asked_about():
    dataset = labelled()
    write("rig/a/4.csv", {"vib": noise(8)}, NOW + 2 + np.arange(2000) / 1000)
    new = write("today.csv", {"vib": 2 * noise(3)}, np.arange(2000) / 1000)
    assert rigbench.diagnose(dataset, new, Centroid(), **QUICK).runs == 5
