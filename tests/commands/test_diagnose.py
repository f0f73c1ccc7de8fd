import itertools
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fakes import STATES, Centroid
from rogues import Logged

import rigbench
from rigbench import InputError
from rigbench.cli.main import main
from rigbench.commands import overview
from rigbench.commands.diagnose.calibration import TemperatureScaling
from rigbench.commands.diagnose.expectation import selection_bias

SMALL = {"window": 64, "windows": 4, "jobs": 0, "out": None}


def record(path, state, seed, samples=512, rate=1000, gain=1.0, channels=("x", "y")):
    """A CSV file with a time column. Each faulty component adds a tone."""
    time, (gear, shaft) = np.arange(samples) / rate, STATES[state]
    x = (
        gear * np.sin(400 * time)
        + shaft * np.sin(2000 * time)
        + np.random.default_rng(seed).normal(0, 0.3, (2, samples))
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"time": time, **dict(zip(channels, gain * x, strict=True))}).to_csv(path, index=False)
    return path


@pytest.fixture
def known(tmp_path):
    rows = []
    for index, (state, (gear, shaft)) in enumerate(STATES.items()):
        for number in range(6):
            name = record(tmp_path / "known" / f"{state}{number}.csv", state, [index, number]).name
            speed, specimen = (600, 1200)[number % 2], f"{state}{number // 3}"
            rows.append((name, state, gear, shaft, speed, specimen))
    columns = ["file", "label", "fault.gear", "fault.shaft", "speed_rpm", "specimen"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "known" / "runs.csv", index=False)
    return tmp_path / "known"


class Guess(rigbench.Method):
    """A function of each window that has nothing to do with its state."""

    salt: int = 0

    def fit(self, support, validation):
        pass

    def predict_proba(self, query):
        odds = np.exp(np.sin(1e4 * (self.salt + 1) * query.x[:, : len(query.classes)]))
        return odds / odds.sum(axis=1, keepdims=True)


class ByComponent(Centroid):
    def fit(self, support, validation):
        super().fit(support, validation)
        self.states = support.states

    def predict_proba(self, query):
        faulty = (super().predict_proba(query) @ self.states).clip(0, 1)
        return [np.column_stack([1 - column, column]) for column in faulty.T]


class SpeedOnly(Guess):
    def fit(self, support, validation):
        if np.isnan(support.speed_rpm).any():
            raise rigbench.Skip("It needs speeds.")


@pytest.mark.parametrize("good", [Centroid, ByComponent])
def test_the_best_method_names_each_state_and_its_faulty_components(known, tmp_path, good):
    for seed, state in enumerate(STATES):
        record(tmp_path / "new" / f"{state}.csv", state, seed + 100)
    diagnosis = rigbench.diagnose(known, tmp_path / "new", [Guess(), good(sharpness=10)], speed_rpm=600, **SMALL)
    assert diagnosis.method.startswith(good().name) and diagnosis.runs == 24
    assert diagnosis.expected[0].accuracy_low < 1 == pytest.approx(diagnosis.expected[0].accuracy)
    assert len(diagnosis.recordings) == 4
    for verdict in diagnosis.recordings:
        state = verdict.recording.removesuffix(".csv")
        assert (verdict.state, verdict.unfamiliar, sum(verdict.states.values())) == (state, False, pytest.approx(1))
        assert [round(verdict.components[name]) for name in ("gear", "shaft")] == list(STATES[state])


def test_each_odd_recording_is_told_apart_and_changes_no_other_verdict(known, tmp_path):
    usual = record(tmp_path / "new" / "usual.csv", "gear", 100)
    (alone,) = rigbench.diagnose(known, usual, Centroid(), **SMALL).recordings
    record(tmp_path / "new" / "louder.csv", "gear", 101, gain=9.81)
    record(tmp_path / "new" / "other sensors.csv", "gear", 102, channels=("x", "z"))
    record(tmp_path / "new" / "short.csv", "shaft", 103, samples=200)
    record(tmp_path / "new" / "tiny.csv", "gear", 104, samples=40)
    record(tmp_path / "new" / "faster.csv", "shaft", 105, samples=1024, rate=2000)
    diagnosis = rigbench.diagnose(known, tmp_path / "new", Centroid(), **SMALL)
    verdicts = {item.recording.removesuffix(".csv"): item for item in diagnosis.recordings}
    assert verdicts["usual"].states == pytest.approx(alone.states)
    assert verdicts["louder"].unfamiliar and "Unlike any labelled run" in verdicts["louder"].remark
    assert verdicts["other sensors"].unfamiliar and "lacks y" in verdicts["other sensors"].remark
    assert verdicts["short"].state == verdicts["faster"].state == "shaft"
    assert "under one window" in verdicts["tiny"].error


def test_a_file_that_is_recorded_over_gets_a_fresh_verdict(known, tmp_path):
    for state in ("gear", "shaft"):
        path = record(tmp_path / "today.csv", state, 100)
        assert rigbench.diagnose(known, path, Centroid(), **SMALL).recordings[0].state == state


def test_recordings_of_one_name_are_told_apart_by_their_folders(known, tmp_path):
    record(tmp_path / "monday" / "a.csv", "gear", 100)
    new = [tmp_path / "monday", record(tmp_path / "friday" / "a.csv", "shaft", 101)]
    verdicts = rigbench.diagnose(known, new, Centroid(), **SMALL).recordings
    assert [(item.recording, item.state) for item in verdicts] == [("monday/a.csv", "gear"), ("friday/a.csv", "shaft")]


def test_a_labelled_run_that_is_asked_about_is_not_fitted_on(known):
    diagnosis = rigbench.diagnose(known, known / "gear0.csv", Centroid(), **SMALL)
    assert diagnosis.runs == 23 and diagnosis.recordings[0].distance > 0.1
    with pytest.raises(InputError, match="none to fit on"):
        rigbench.diagnose(known, known, Centroid(), **SMALL)


def test_a_new_speed_or_specimen_gets_its_own_expected_score(known, tmp_path):
    diagnosis = rigbench.diagnose(known, record(tmp_path / "a.csv", "gear", 100), Centroid(), speed_rpm=900, **SMALL)
    protocols = [item.protocol.partition(":")[0] for item in diagnosis.expected]
    assert protocols == ["specimen-disjoint", "run-disjoint", "cross-speed"]


def test_no_method_is_scored_with_speeds_that_the_new_recordings_lack(known, tmp_path):
    new, methods = record(tmp_path / "a.csv", "gear", 100), [SpeedOnly(), Centroid()]
    assert list(rigbench.diagnose(known, new, methods, speed_rpm=600, **SMALL).candidates) == ["centroid", "speed-only"]
    assert list(rigbench.diagnose(known, new, methods, **SMALL).candidates) == ["centroid"]


def test_the_best_of_many_coin_tosses_is_brought_back_to_chance_and_a_true_winner_is_not():
    trials = np.random.default_rng(0).integers(2, size=(100, 10, 40)).astype(float)
    best = trials.mean(axis=2).max(axis=1)
    assert best.mean() > 0.6
    assert (best - list(map(selection_bias, trials))).mean() == pytest.approx(0.5, abs=0.025)
    assert selection_bias(np.vstack([trials[0], np.ones(40)])) == pytest.approx(0, abs=0.002)


def test_from_a_folder_of_csv_files_to_a_leaderboard_and_a_diagnosis_in_three_commands(tmp_path, capsys):
    for index, state in enumerate(("healthy", "gear")):
        for number in range(3):
            record(tmp_path / "rig" / state / f"{number}.csv", state, [index, number])
    rig, today = str(tmp_path / "rig"), str(record(tmp_path / "today.csv", "gear", 100))
    quick = ["-m", "knn", "--jobs", "0", "--budget", "quick"]
    for command in (["inspect", rig], ["run", "-d", rig, *quick], ["diagnose", rig, today, "--json", *quick]):
        capsys.readouterr()
        with pytest.raises(SystemExit, match="0"):
            main(command)
    assert json.loads(capsys.readouterr().out)["recordings"][0]["state"] == "gear"
    assert {page.name for page in tmp_path.cwd().glob("results/*.html")} == {
        "index.html",
        "inspect-rig.html",
        "diagnose-rig.html",
    }


def changed(path, change):
    """The file with `change` applied to its channel x."""
    table = pd.read_csv(path)
    table.assign(x=change(table.x.to_numpy())).to_csv(path, index=False)


def test_no_output_gives_a_state_to_a_dead_clipped_constant_or_unfamiliar_recording(known, tmp_path, capsys):
    changes = {
        "x is dead": lambda x: x / 1000,
        "x is clipped": lambda x: x.clip(-1.2, 1.2),
        "x is constant": lambda x: 0 * x + 2,
        "unfamiliar": lambda x: 10 * x,
    }
    for seed, change in enumerate(changes.values()):
        changed(record(tmp_path / "new" / f"{seed}.csv", "gear", 100 + seed), change)
    command = ["diagnose", str(known), str(tmp_path / "new"), "-m", "knn", "--jobs", "0", "--budget", "quick"]
    printed = []
    for options in (["--json"], []):
        with pytest.raises(SystemExit, match="0"):
            main([*command, *options])
        printed.append(capsys.readouterr().out)
    results, page = json.loads(printed[0])["recordings"], (tmp_path.cwd() / "results/diagnose-known.html").read_text()
    for result, cause in zip(results, changes, strict=True):
        assert [result[key] for key in ("state", "probability", "states", "components")] == [None, None, {}, {}]
        defects = [f"{defect['channel']} is {defect['kind']}" for defect in result["defects"]]
        assert defects == [cause] or (cause == "unfamiliar" and result["unfamiliar"] and not defects)
        assert f"no state ({cause})" in printed[1] and f"no state ({cause})" in page
    assert "Probability" not in printed[1] and "Probability of each" not in page


def write_rig(folder, runs, sample_rate=1000):
    """`runs` has each run's samples and manifest columns."""
    folder.mkdir()
    for number, (x, _) in enumerate(runs):
        np.save(folder / f"{number:02}.npy", x)
    rows = [{"file": f"{n:02}.npy", "sample_rate_hz": sample_rate, **columns} for n, (_, columns) in enumerate(runs)]
    pd.DataFrame(rows).to_csv(folder / "runs.csv", index=False)
    return folder


def resonant(seed, ripple_db, gain=1.0):
    """Noise of one level, whose spectrum rises and falls by `ripple_db` eight times, which no statistic shows."""
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=8192))
    x = np.fft.irfft(spectrum * 10 ** (ripple_db / 20 * np.cos(np.linspace(0, 16 * np.pi, len(spectrum)))))
    return gain * x / x.std()


def test_another_machine_with_the_same_statistics_is_unfamiliar_by_its_resonances(tmp_path):
    runs = [(resonant(n, 3, 1 + n % 2), {"label": ("healthy", "worn")[n % 2]}) for n in range(8)]
    new = write_rig(tmp_path / "new", [(resonant(100, 3), {}), (resonant(101, -3), {})])
    own, other = rigbench.diagnose(write_rig(tmp_path / "rig", runs), new, "knn", jobs=0, out=None).recordings
    assert own.state is not None and own.distance < 2 <= other.distance
    assert other.state is None and "shape of its spectrum" in other.remark


@pytest.mark.parametrize(
    ("column", "values"),
    [("speed_rpm", (600, 900, 1200)), ("specimen", "abc"), ("machine", "abc")],
)
def test_a_new_speed_specimen_or_machine_may_differ_as_much_as_the_labelled_ones_do(tmp_path, column, values):
    runs = [
        (resonant(n, 6 * (n // 4), 1 + n % 2), {"label": ("healthy", "worn")[n % 2], column: values[n // 4]})
        for n in range(8)
    ]
    new = write_rig(tmp_path / "new", [(resonant(100 + n, -5), {column: values[n]}) for n in (0, 2)])
    rig = write_rig(tmp_path / "rig", runs)
    diagnosis = rigbench.diagnose(rig, new, "knn", budget="quick", jobs=0, out=None)
    assert [result.unfamiliar for result in diagnosis.recordings] == [True, False]


def test_the_evidence_shows_the_tone_that_makes_the_fault(known, tmp_path):
    new = record(tmp_path / "a.csv", "shaft", 100)
    diagnosis = rigbench.diagnose(known, new, [Centroid(), Guess()], **SMALL)
    (result,) = diagnosis.recordings
    assert [neighbour.state for neighbour in result.nearest] == ["shaft"] * 3
    assert result.nearest[0].distance == result.distance
    # The tone is at 2000 / 2 pi = 318 Hz, in the third quarter of the band, and has 0.5 of the power 0.59.
    band = next(item for item in result.features if "250-375 Hz" in item.feature)
    assert band.other_state == "healthy"
    assert (band.value, band.state_value, band.other_value) == pytest.approx((0.88, 0.88, 0.25), abs=0.07)
    blocks = {block.title: block for section in diagnosis.document.sections for block in section.blocks}
    recording, shaft, healthy = blocks["Spectrum of x"].series
    assert [line.x[np.argmax(line.y)] for line in (recording, shaft)] == pytest.approx([318, 318], abs=2)
    assert healthy.name.startswith("healthy")
    assert np.mean(10 ** (np.array(healthy.y) / 10)) == pytest.approx(0.3**2 / 500, rel=0.25)
    assert [row[0] for row in blocks["Methods compared"].rows] == ["centroid", "guess"]


class RawSignal(Centroid):
    def view(self, rig):
        return rigbench.View()

    def fit(self, support, validation):
        super().fit(replace(support, x=abs(np.fft.rfft(support.x[:, 0]))), validation)

    def predict_proba(self, query):
        return super().predict_proba(replace(query, x=abs(np.fft.rfft(query.x[:, 0]))))


def test_a_method_on_raw_signal_is_explained_by_window_statistics(known, tmp_path):
    (result,) = rigbench.diagnose(known, record(tmp_path / "a.csv", "shaft", 100), RawSignal(), **SMALL).recordings
    assert result.state == "shaft" and any("250-375 Hz" in item.feature for item in result.features)


class CertainGuess(Guess):
    def predict_proba(self, query):
        return np.eye(len(query.classes))[np.full(len(query), 0)]


def test_a_method_that_is_certain_and_no_better_than_chance_gets_a_probability_near_chance(known, tmp_path):
    (result,) = rigbench.diagnose(known, record(tmp_path / "a.csv", "gear", 100), CertainGuess(), **SMALL).recordings
    assert result.probability == pytest.approx(0.25, abs=0.05)
    assert result.components == pytest.approx({"gear": 0.5, "shaft": 0.5}, abs=0.1)


@pytest.mark.parametrize("distortion", [0.25, 4])
def test_scaling_recovers_the_true_probabilities_from_timid_and_from_bold_scores(distortion):
    rng = np.random.default_rng(0)
    true = rng.dirichlet(np.ones(3), 4000)
    scores = true**distortion / (true**distortion).sum(axis=1, keepdims=True)
    scaling = TemperatureScaling.fit(scores, rng.multinomial(1, true).argmax(axis=1), np.ones(4000))
    assert np.abs(scaling(scores) - true).mean() < 0.02


@pytest.mark.parametrize("runs", [4, 40])
def test_a_few_right_decisions_give_no_certainty(runs):
    scores = np.tile([1.0, 0.0], (runs, 1))
    (probability, _) = TemperatureScaling.fit(scores, np.zeros(runs, int), np.ones(runs))(scores[0])
    assert 1 - probability == pytest.approx(1 / (runs + 1), rel=0.15)


class NeedsManyRuns(Centroid):
    """Right only with more than the 80% of 40 runs that five folds train on."""

    def fit(self, support, validation):
        super().fit(support, validation)
        self.means = self.means[:: 1 if support.run.max() >= 32 else -1]


def test_more_training_runs_do_not_make_a_new_speed_look_easier_than_a_labelled_one(tmp_path):
    runs = [
        (resonant(n, 0, 1 + n % 2), {"label": ("healthy", "worn")[n % 2], "speed_rpm": 600 * 1.2 ** (n // 4)})
        for n in range(40)
    ]
    rig, new = write_rig(tmp_path / "rig", runs), write_rig(tmp_path / "new", [(resonant(99, 0), {"speed_rpm": 300})])
    diagnosis = rigbench.diagnose(rig, new, NeedsManyRuns(), budget="quick", jobs=0, out=None)
    labelled_speed, new_speed = diagnosis.expected
    assert new_speed.protocol.startswith("cross-speed") and any("is lowered to" in note for note in diagnosis.notes)
    assert new_speed.accuracy == labelled_speed.accuracy and new_speed.macro_f1 == labelled_speed.macro_f1


def test_with_one_run_per_state_methods_are_compared_on_new_combinations_and_one_is_named(tmp_path):
    def run(levels):
        tones = sum(
            level * np.sin(step * np.arange(2048)) for level, step in zip(levels, (0.4, 1.2, 2, 2.8), strict=True)
        )
        noise = np.random.default_rng(levels).normal(size=2048)
        return tones + noise, {f"fault.{name}": level for name, level in zip("abcd", levels, strict=True)}

    rig = write_rig(tmp_path / "rig", [run(x) for x in itertools.product((0, 1), repeat=4) if x != (1, 0, 1, 0)])
    new = write_rig(tmp_path / "new", [(run((1, 0, 1, 0))[0], {})])
    diagnosis = rigbench.diagnose(rig, new, [Guess(), "svm:heads=component"], budget="quick", jobs=0, out=None)
    assert (diagnosis.method, diagnosis.metric) == ("svm:heads=component", "component_macro_f1")
    assert diagnosis.expected[0].protocol.startswith("unseen-combination")
    assert diagnosis.recordings[0].state == "a=1+c=1"


def test_on_large_data_only_the_further_lines_have_fewer_tasks(known, tmp_path, monkeypatch, fit_log):
    new, results, fits = record(tmp_path / "new.csv", "healthy", 99), [], []
    for limit in (10_000, 100):
        monkeypatch.setattr(overview, "MAX_TRAINING_RUNS", limit)
        monkeypatch.setenv("RIGBENCH_CACHE", str(tmp_path / str(limit)))
        results.append(rigbench.diagnose(known, new, methods=[Logged()], speed_rpm=600, **SMALL))
        fits.append(len(list(fit_log.iterdir())) - sum(fits))
    usual, limited = results
    assert limited.expected[1].situation == "of a labelled specimen"
    assert limited.expected[0] == usual.expected[0]
    assert fits[0] - fits[1] == 20  # Four of the five seeds, with five folds each.
