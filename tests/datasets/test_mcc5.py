import codecs
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rigbench
from rigbench import Dataset, InputError
from rigbench.data.measuring import measured
from rigbench.io.csv_rows import TimedRows
from rigbench.plugins.datasets.mcc5_gearbox import Mcc5Gearbox
from rigbench.plugins.datasets.mcc5_motor import Mcc5Motor
from rigbench.plugins.shared import mcc5
from rigbench.registry.registry import Registry

BEND = "bend_torque_circulation_20Nm_1000rpm_250702191500d.csv"
HEALTH = "health_speed_circulation_40Nm_3000rpm_250702101010.csv"
NAMES = [channel.name for channel in mcc5.CHANNELS]
SPANS = [(0, 64), (32, 96), (700, 764), (1436, 1500)]


def table(rows=1500, seed=0):
    """(rows, 9) as wired correctly: positive torque, and currents in the order A-B-C."""
    time = np.arange(rows) / 12_800
    values = np.random.default_rng(seed).normal(0, 0.002, (rows, 9))
    values[:, 2] += 0.22
    values[:, 6:] += 0.2 * np.sin(2 * np.pi * (17 * time[:, None] - np.arange(3) / 3))
    return np.column_stack([time, values[:, 1:].round(8)])


def text(values, end="\r\n"):
    return "".join(",".join(map(repr, row)) + end for row in values.tolist())


def only_run(folder, content, name=BEND, cls=Mcc5Motor, **parameters):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    dataset = cls(path=folder, **parameters)
    return dataset, measured(dataset).run(name)


def assert_windows(dataset, run, names, expected):
    """`expected` is (rows, names)."""
    assert run.samples == len(expected)
    for window, (start, stop) in zip(dataset.read(run, names, SPANS), SPANS, strict=True):
        np.testing.assert_array_equal(window, expected[start:stop].T)


def test_the_rig_has_24_states_and_the_studys_14_labels():
    faults = [[(i, level) for i, level in enumerate(levels) if level] for levels in mcc5.STATES.values()]
    assert [sum(len(each) == count for each in faults) for count in (0, 1, 2)] == [1, 14, 9]
    assert len({pair for each in faults for pair in each}) == 14
    assert sorted(label for fold in mcc5.FOLDS for label in fold.test) == [s for s in mcc5.STATES if "_and_" in s]


FORMS = {
    "as published": lambda t: t,
    "LF": lambda t: t.replace("\r\n", "\n"),
    "CR": lambda t: t.replace("\r\n", "\r"),
    "BOM": lambda t: codecs.BOM_UTF8 + t.encode(),
    "UTF-16": lambda t: t.encode("utf-16"),
    "no last line end": str.rstrip,
    "empty rows at the end": lambda t: t + "\r\n\r\n",
    "empty rows between": lambda t: t.replace("\r\n", "\r\n\r\n"),
    "header": lambda t: "t,k,q,x,y,z,a,b,c\r\n" + t,
    "semicolons": lambda t: t.replace(",", ";").replace(".", ","),
    "trailing commas": lambda t: t.replace("\r\n", ",\r\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_motor_file_gives_the_same_windows_however_it_was_saved(tmp_path, form):
    values = table()
    dataset, run = only_run(tmp_path, FORMS[form](text(values)))
    assert_windows(dataset, run, ["vibration_z", "key_phase", "current_b"], values[:, [5, 1, 7]])


@pytest.mark.parametrize("name", ["mcc5-motor", "mcc5-gearbox"])
def test_both_datasets_keep_the_dataset_contract(tmp_path, name):
    for seed, state in enumerate(("health", "bend" if name == "mcc5-motor" else "miss_teeth")):
        values = table(seed=seed)
        if name == "mcc5-motor":
            (tmp_path / BEND.replace("bend", state)).write_text(text(values))
        else:
            header = ",".join(Mcc5Gearbox.columns) + "\n"
            (tmp_path / f"{state}_torque_circulation_1000rpm_10Nm.csv").write_text(header + text(values[:, 1:]))
    rigbench.check({"name": name, "path": tmp_path})


def test_only_the_asked_windows_are_parsed(tmp_path):
    values = table()
    lines = text(values).splitlines(keepends=True)
    lines[200] = lines[200].replace(repr(values[200, 3].item()), "spoilt")
    dataset, run = only_run(tmp_path, "".join(lines))
    assert_windows(dataset, run, ["vibration_x"], values[:, [3]])
    with pytest.raises(InputError, match="line 201"):
        dataset.read(run, ["vibration_x"], [(190, 210)])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(2, 400), st.integers(0, 400), st.data())
def test_every_row_is_found_however_uneven_the_lines_are(rows, short, data):
    values = table(rows)
    values[short:, 1:] = 0
    start = data.draw(st.integers(0, rows - 1))
    stop = data.draw(st.integers(start + 1, rows))
    (window,) = TimedRows(text(values).encode(), 9, 12_800).read([4], [(start, stop)])
    np.testing.assert_array_equal(window[0], values[start:stop, 4])


@pytest.mark.parametrize(
    "change", [lambda v: np.delete(v, 720, 0), lambda v: v[[*range(720), 721, 720, *range(722, 1500)]]]
)
def test_a_window_with_rows_missing_or_out_of_order_is_refused(tmp_path, change):
    dataset, run = only_run(tmp_path, text(change(table())))
    with pytest.raises(InputError, match=r"line 721.*Rows are missing, repeated or out of order"):
        dataset.read(run, ["vibration_x"], SPANS)


def zzu(values):
    return text(np.delete(values, 2, axis=1), ",\r\n")


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (text(table())[:-40], BEND, "truncated.*middle of a row"),
        (text(table())[:-40] + "\0" * 4096, BEND, "truncated"),
        (text(table()[::20]), BEND, "decimated.*one row in 20, so 640 Hz"),
        (text(table()[100:]), BEND, "start is missing"),
        (text(table()[:, 1:]), BEND, "has 8 columns"),
        (zzu(table()), BEND, "ZZU-MCC5.*seven channels"),
        (text(table()), BEND.replace("bend", "Rotor_unbalance"), "ZZU-MCC5.*Rotor_unbalance"),
        (text(table()), BEND.replace("bend", "bent"), "no state 'bent'"),
    ],
    ids=lambda value: value[-20:].strip("\0"),
)
def test_a_file_that_is_not_the_published_one_is_refused_with_the_cause(tmp_path, content, name, cause):
    with pytest.raises(InputError, match=cause):
        only_run(tmp_path, content, name)


def test_a_file_cut_at_the_end_of_a_row_is_told_by_the_others(tmp_path):
    (tmp_path / HEALTH).write_text(text(table()))
    with pytest.raises(InputError, match=f"{BEND} is truncated: it has 1,400 rows, and {HEALTH} has 1,500"):
        only_run(tmp_path, text(table(1400, seed=1)))
    (finding,) = rigbench.inspect(tmp_path, out=None).findings
    assert finding.runs == (BEND,) and finding.detail.startswith(f"{BEND} is truncated")


def test_the_real_excerpts_are_refused_as_decimated(shared):
    for path in (shared / "formats" / "samples").glob("*.every20th.excerpt.csv"):
        with pytest.raises(InputError, match="one row in 20"):
            measured(Registry().build(Dataset, path))


def test_torque_sign_and_phase_order_are_normalised_unless_asked_otherwise(tmp_path):
    values = table()
    recorded = values[:, [0, 1, 2, 3, 4, 5, 6, 8, 7]] * [1, 1, -1, 1, 1, 1, 1, 1, 1]
    for content in (values, recorded):
        assert_windows(*only_run(tmp_path, text(content)), NAMES, values[:, 1:])
        assert_windows(*only_run(tmp_path, text(content)), ["current_b"], values[:, [7]])
    assert_windows(*only_run(tmp_path, text(recorded), normalise=False), NAMES, recorded[:, 1:])


def test_zips_and_folders_at_any_depth_are_one_dataset_with_each_run_once(tmp_path):
    for name, seed in ((BEND, 0), (HEALTH, 1)):
        with zipfile.ZipFile(tmp_path / f"{seed}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(f"MCC5-THU Motor/{name}", text(table(seed=seed)))
            archive.writestr(f"__MACOSX/._{name}", "sidecar")
    (tmp_path / "a" / "b").mkdir(parents=True)
    (tmp_path / "a" / "b" / BEND).write_text(text(table()))
    dataset = Registry().build(Dataset, tmp_path)
    bend, health = measured(dataset).runs
    assert (bend.id, bend.files[0].member, health.id) == (BEND, None, HEALTH)
    assert dict(health.columns) == {
        "speed_rpm": 3000, "load": 40, "mode": "speed", "specimen": "health", "recorded": "2025-07-02"
    }  # fmt: skip
    assert_windows(dataset, health, ["vibration_y"], table(seed=1)[:, [4]])


@pytest.mark.parametrize(("cls", "name"), [(Mcc5Motor, BEND), (Mcc5Gearbox, Mcc5Gearbox.example)])
def test_a_zipped_file_is_inflated_once_for_its_default_windows(tmp_path, monkeypatch, cls, name):
    def write(seed):
        values = table(5000, seed)[:, -len(cls.columns) :]
        header = ",".join(cls.columns) + "\n" if cls is Mcc5Gearbox else ""
        with zipfile.ZipFile(tmp_path / "runs.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, header + text(values))
        return values[:, [cls.columns.index(channel) for channel in cls.default_channels]].T

    expected, inflated, read = write(0), [], zipfile.ZipFile.read
    monkeypatch.setattr(zipfile.ZipFile, "read", lambda *arguments: inflated.append(1) or read(*arguments))
    catalogue = measured(dataset := cls(path=tmp_path))
    run, spans = catalogue.run(name), catalogue.spans(catalogue.run(name))
    windows = dataset.read(run, catalogue.default_channels, spans)
    np.testing.assert_array_equal(windows, [expected[:, start:stop] for start, stop in spans])
    assert len(inflated) == 1

    changed = write(1)
    windows = dataset.read(run, catalogue.default_channels, spans)
    np.testing.assert_array_equal(windows, [changed[:, start:stop] for start, stop in spans])


def test_every_published_name_is_understood_and_no_set_of_zzus_is(shared, tmp_path):
    for listing in ("mcc5-motor", "zzu-mcc5"):
        for name in (shared / "formats" / f"{listing}-filenames.txt").read_text().splitlines():
            (tmp_path / listing / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / listing / name).touch()
    catalogue = Mcc5Motor(path=tmp_path / "mcc5-motor").catalogue()
    assert (len(catalogue.runs), catalogue.labels, catalogue.folds) == (288, tuple(mcc5.STATES), mcc5.FOLDS)
    with pytest.raises(InputError, match="ZZU-MCC5"):
        Registry().build(Dataset, tmp_path / "zzu-mcc5").catalogue()


def test_a_7z_gets_the_command_that_unpacks_it(tmp_path):
    (tmp_path / "MCC5-THU Motor.7z").write_bytes(b"7z")
    with pytest.raises(InputError, match=r'7z x ".*MCC5-THU Motor\.7z" "-o'):
        rigbench.run(tmp_path, out=None)


def test_a_dataset_that_was_never_fetched_says_how_to_get_it():
    assert not Mcc5Motor().on_hand()
    with pytest.raises(InputError, match="bench fetch mcc5-motor"):
        Mcc5Motor().catalogue()


WEAR = "teeth_break_and_bearing_inner_M_speed_circulation_10Nm-2000rpm.csv"


@pytest.mark.parametrize("form", [*(name for name in FORMS if name != "header"), "other order"])
def test_gearbox_columns_are_read_by_name_with_torque_positive(tmp_path, form):
    values, names = table()[:, 1:], Mcc5Gearbox.columns
    order = slice(None, None, -1 if form == "other order" else 1)
    content = ",".join(names[order]) + "\r\n" + text((values * [1, -1, 1, 1, 1, 1, 1, 1])[:, order])
    dataset, run = only_run(tmp_path, FORMS.get(form, str)(content), WEAR, Mcc5Gearbox)
    assert_windows(dataset, run, ["torque", "gearbox_vibration_y"], values[:, [1, 6]])


def test_both_of_the_gearboxs_name_grammars_give_state_and_condition(tmp_path):
    for name in (WEAR, "miss_teeth_torque_circulation_3000rpm_20Nm.csv"):
        (tmp_path / name).touch()
    catalogue = Registry().build(Dataset, tmp_path).catalogue()
    faults = [
        {name: level for name, level in zip(catalogue.components, run.levels, strict=True) if level}
        for run in catalogue.runs
    ]
    assert faults == [{"miss_teeth": 1}, {"bearing_inner": 2, "teeth_break": 4}]
    assert [(run.speed_rpm, run.columns["load"]) for run in catalogue.runs] == [(3000, 20), (2000, 10)]
