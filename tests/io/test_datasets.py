import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import forms
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rigbench
from rigbench.contracts.catalogue import Channel, Windowing
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError, NoSampleRate
from rigbench.contracts.files import File
from rigbench.registry.registry import Registry

X = np.random.default_rng(2).normal(size=(12, 50)).round(3)
REGISTRY = Registry()


def build(spec="rig"):
    return REGISTRY.build(Dataset, spec)


def write(name, text):
    path = Path("rig", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())


def record(name, header="motor,gear", values=X):
    write(name, header + "\n" + forms.rows({str(n): row for n, row in enumerate(values[: header.count(",") + 1])}))


def rig(manifest):
    for name in ("a.csv", "b.csv", "sub/c.csv"):
        record(name)
    write("runs.csv", manifest)
    return build()


TABLE = [
    ["file", "label", "sample_rate_hz", "speed_rpm", "load", "fault.pump", "fault.belt", "shift"],
    ["a.csv", "healthy", "66666.67", "1800", "0.5", "0", "0", "day"],
    ["sub/c.csv", "Wälzkörper groß", "66666.67", "900.5", "2", "2", "1", "night"],
]


def check_table(catalogue):
    assert catalogue.name == "rig" and catalogue.components == ("pump", "belt")
    assert [(run.id, run.label, run.sample_rate, run.levels, run.columns) for run in catalogue.runs] == [
        ("a.csv", "healthy", 66666.67, (0, 0), {"speed_rpm": 1800, "load": 0.5, "shift": "day"}),
        ("sub/c.csv", "Wälzkörper groß", 66666.67, (2, 1), {"speed_rpm": 900.5, "load": 2, "shift": "night"}),
    ]


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck])
@given(st.data())
def test_a_manifest_saved_with_any_mix_of_conventions_lists_the_same_runs(data):
    def pick(*options):
        return data.draw(st.sampled_from(options))

    delimiter, order = pick(",", ";", "\t", " ", ", ", "|"), data.draw(st.permutations(range(8)))
    first, second = sorted([order.index(5), order.index(6)])
    order[first], order[second] = 5, 6  # Components keep the order of their columns.
    header, mark, slash = list(map(pick(str.lower, str.upper, str.title), TABLE[0])), pick(".", ","), pick("/", "\\")
    rows = [[c.replace(".", mark) if c[0].isdigit() else c.replace("/", slash) for c in row] for row in TABLE[1:]]
    units = [["", "", "Hz", "1/min", "Nm", "", "", ""]] * pick(0, delimiter != " ")
    trailing, end = pick("", delimiter), pick("\n", "\r\n", "\r", "\n\n")
    lines = [
        delimiter.join(f'"{row[i]}"' if delimiter[0] in row[i] else row[i] for i in order) + trailing
        for row in [header, *units, *rows]
    ]
    title = pick([], ["List of every file, by label"], ["sep=;"], ["Rig 3", ""])
    content = end.join([*title, *lines, pick("", delimiter * 7)]).encode(pick("utf-8", "utf-8-sig", "cp1252", "utf-16"))
    check_table(rig(content).catalogue())


def test_a_workbook_a_zip_and_the_manifests_own_path_list_the_same_runs():
    rig("\n".join(map(",".join, TABLE)))
    shutil.make_archive("packed", "zip", ".", "rig")
    for spec in ("packed.zip", "rig/runs.csv", "manifest:path=rig"):
        dataset = build(spec)
        check_table(catalogue := dataset.catalogue())
        np.testing.assert_array_equal(dataset.load(catalogue.runs[1]).values, X[:2])
    forms.workbook(Path("rig/runs.xlsx"), [["Rig 3"], [], *TABLE])
    with pytest.raises(InputError, match=r"runs.csv, runs.xlsx. Give one"):
        build()
    Path("rig/runs.csv").unlink()
    check_table(build().catalogue())


def test_a_label_merged_down_a_workbook_holds_for_each_of_its_rows():
    import openpyxl

    record("a.csv"), record("b.csv")
    book = openpyxl.Workbook()
    for row in [[None, "file", "label"], [None, "a.csv", "worn"], [None, "b.csv"]]:
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    book.save("rig/runs.xlsx")
    assert [run.label for run in build().catalogue().runs] == ["worn", "worn"]


def test_states_name_runs_that_have_no_label_and_blank_ones_are_counted():
    catalogue = rig("file,fault.valve,fault.pump\na.csv,0,0\nb.csv,,\nsub/c.csv,1,2.0\n").catalogue()
    assert [run.label for run in catalogue.runs] == ["healthy", "valve=1+pump=2"]
    assert catalogue.notes == ("Left out 1 of 3 runs, which have no label.",)


def test_absolute_paths_leave_no_local_folder_in_run_ids():
    here = Path("rig").absolute()
    catalogue = rig(f"file,label\n{here}/a.csv,x\n{here}/sub/c.csv,y\n").catalogue()
    assert [run.id for run in catalogue.runs] == ["a.csv", "sub/c.csv"]


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ("a.csv,x,100\nb.csv,y,100\n", "no header with a `file` column"),
        ("file,sample_rate_hz\na.csv,100\n", "gives no labels"),
        ("file,label\na.csv,x\nd.csv,y\n", "line 3: d.csv does not exist"),
        ("file,label\na.csv,x\n./A.CSV,y\n", "line 3: A.CSV is listed on line 2 too"),
        ("file,label\na.csv,Worn\nb.csv,worn\n", "line 3: the label 'worn' is like 'Worn' on line 2"),
        ("file,label,load\na.csv,x,1\nb.csv,2\n", "line 3: expected 3 cells"),
        ("file,label,load\na.csv,x,1,5\n", "line 2: expected 3 cells"),
        ('file,label\na.csv,"x\nb.csv,y\n', "line 2: .*quotes"),
        ("file;label;sample_rate_hz\na.csv;x;12.800\n", "line 2: .*thousands separator"),
        ("file,label,sample_rate_hz\na.csv,x,12 kHz\n", "line 2: sample_rate_hz is '12 kHz'"),
        ("file,label,sample_rate_hz\na.csv,x,0\n", "line 2: sample_rate_hz is 0"),
        ("file,label,speed_rpm\na.csv,x,-900\n", "line 2: speed_rpm is -900"),
        ("file,fault.a,fault.b\na.csv,1,\n", "line 2: fault.b is empty"),
        ("file,fault.a\na.csv,0.5\n", "line 2: fault.a is '0.5'"),
        ("file,label,fault.a\na.csv,x,1\nb.csv,x,2\n", "line 3: the label 'x' has other fault levels"),
        ("file,label,run\na.csv,x,1\nb.csv,y,1\n", "line 3: it shares the run '1' with line 2, but not its label"),
        ("file,label,Label\na.csv,x,y\n", "line 1: two columns are named label"),
        ("file,label,tacho\na.csv,x,key\n", "said to be 'key'.*motor, gear"),
    ],
)
def test_an_ambiguous_manifest_is_refused_with_its_line_and_cause(manifest, cause):
    with pytest.raises(InputError, match=cause):
        rig(manifest).catalogue()


@pytest.mark.parametrize("column", ["specimen", "machine", "run", "label"])
@pytest.mark.parametrize(
    "pair",
    [
        ("1", "01"),
        ("1", "1.0"),
        ("0", "00"),
        ("0.5", "0.50"),
        ("B1", "b1"),
        ("worn", "worn."),
        ("B1", "B 1"),
        ("B-1", "B-001"),
    ],
)
def test_two_spellings_of_one_group_are_refused(column, pair):
    header, label = (column, "") if column == "label" else (f"{column},label", ",x")
    with pytest.raises(InputError, match=f"line 3: the {column} '{pair[1]}' is like '{pair[0]}' on line 2"):
        rig(f"file,{header}\na.csv,{pair[0]}{label}\nb.csv,{pair[1]}{label}\n").catalogue()


@pytest.mark.parametrize("pair", [("1", "10"), ("0.07", "0.007"), ("0010", "0100"), ("1 11", "11 1"), ("-1", "1")])
def test_groups_that_only_look_similar_stay_distinct(pair):
    catalogue = rig("file,label,specimen\na.csv,x,{}\nb.csv,x,{}\n".format(*pair)).catalogue()
    assert tuple(run.columns["specimen"] for run in catalogue.runs) == pair


def test_loads_that_are_all_numbers_are_compared_as_numbers():
    assert [run.columns["load"] for run in rig("file,label,load\na.csv,x,1\nb.csv,x,1.0\n").catalogue().runs] == [1, 1]


def test_pieces_are_joined_in_order_with_their_channels_matched_by_name():
    dataset = rig("file,label,run,sample_rate_hz\nb.csv,x,r,10\na.csv,x,r,10\n")
    record("a.csv", "GEAR,Motor", X[2:])
    (run,) = dataset.catalogue().runs
    (window,) = dataset.read(run, ["motor", "gear"], [(48, 52)])
    np.testing.assert_array_equal(window, np.hstack([X[:2, 48:], X[[3, 2], :2]]))


def test_neither_a_tachometer_nor_a_label_column_is_an_input():
    dataset = rig("file,label,tacho,pulses_per_rev\na.csv,x,KEY,10\n")
    record("a.csv", "Vib X (g),key [V],I_a,Fault,torque")
    catalogue = dataset.catalogue()
    assert [channel.kind for channel in catalogue.channels] == ["vibration", "tacho", "current", "other", "torque"]
    assert (catalogue.default_channels, catalogue.tacho, catalogue.pulses_per_rev) == (
        ("Vib X", "I_a", "torque"),
        "key",
        10,
    )


def test_names_are_given_to_files_that_have_none():
    rig("file,label,sample_rate_hz,tacho\na.csv,x,10,gear\nb.csv,y,10,gear\n")
    record("a.csv", ",", X[::-1])
    dataset = build("manifest:path=rig,names=[gear,motor]")
    catalogue = dataset.catalogue()
    assert catalogue.default_channels == ("motor",)
    assert [dataset.read(run, ["motor"], [(0, 1)])[0].item() for run in catalogue.runs] == [X[-2, 0], X[0, 0]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x (m/s2),y\n1,2\n3,1\n", "b.csv gives x in m/s2, but rig/a.csv states no unit"),
        ("time,x,y\n0,1,2\n0.5,3,1\n", "a sample rate of 2 Hz, but 10 Hz is stated"),
        ("x,y\n1,2\n3,\n", "b.csv, line 3: y is missing"),
        ("x,z\n1,2\n3,1\n", "b.csv has no channel 'y'"),
    ],
)
def test_a_recording_that_conflicts_with_the_dataset_is_refused(content, cause):
    dataset = rig("file,label,sample_rate_hz\na.csv,x,10\nb.csv,y,10\n")
    record("a.csv", "x,y")
    write("b.csv", content)
    with pytest.raises(InputError, match=cause):
        dataset.read(dataset.catalogue().runs[1], ["x", "y"], [(0, 2)])


def test_windows_kept_from_measuring_save_a_parse_and_are_never_stale(monkeypatch):
    dataset, long = rig("file,label,sample_rate_hz\na.csv,x,10\n"), np.random.default_rng(0).normal(size=(2, 5000))
    record("a.csv", values=long)
    (run,) = dataset.catalogue().runs
    dataset.measure(run)
    run = replace(run, samples=5000, sample_rate=10.001)  # As the core completes it.
    with monkeypatch.context() as patch:
        patch.setattr(File, "read", None)
        np.testing.assert_array_equal(dataset.read(run, ["gear"], [(0, 4096)])[0], long[1:, :4096])
    record("a.csv", values=-long)
    np.testing.assert_array_equal(dataset.read(run, ["gear"], [(0, 4096)])[0], -long[1:, :4096])


def test_what_is_skipped_is_warned_of_once(caplog):
    dataset = rig("file,label,sample_rate_hz\na.csv,x,10\n")
    write("a.csv", "x,note\n1,ok\n2,ok\n")
    (run,) = dataset.catalogue().runs
    dataset.load(run), dataset.load(run)
    assert caplog.messages == ["rig/a.csv: the column 'note' holds text, and is left out."]


@pytest.mark.parametrize(
    "layout", ["{}/1.csv", "all/{}/1.csv", "{}/900rpm/1.csv", "{speed}/{}/1.csv", "{split}/{}/1.csv"]
)
def test_sub_folders_are_labels(layout):
    for label, speed, split in [("normal", "900rpm", "train"), ("worn", "900rpm", "test"), ("worn", "600rpm", "train")]:
        record(layout.format(label, speed=speed, split=split))
    write("worn/README.txt", "Recorded in 2024")
    shutil.make_archive("rig", "zip", "rig")
    for spec in ("rig", "rig.zip"):
        dataset = build(spec)
        catalogue = dataset.catalogue()
        assert (dataset.name, catalogue.name, catalogue.labels) == ("folder-per-label", "rig", ("normal", "worn"))
        assert "worn/README.txt" in catalogue.notes[0]


def nest(*folders):
    for folder in folders:
        record(f"{folder}/1.csv")


PUMPS = ("pumpA/no_fault", "pumpA/cavitation", "pumpB/no_fault", "pumpB/cavitation")


@pytest.mark.parametrize(
    ("folders", "upper", "lower"),
    [
        (PUMPS, ("pumpA", "pumpB"), ("cavitation", "no_fault")),
        (("a/x", "a/y", "b/z"), ("a", "b"), ("x", "y", "z")),
        (("normal/healthy", "normal/worn", "high/worn"), ("high", "normal"), ("healthy", "worn")),
        (("train/a/x", "test/a/y", "test/b/x"), ("a", "b"), ("x", "y")),
    ],
)
def test_two_levels_that_could_be_the_labels_are_refused_with_options_that_work(folders, upper, lower):
    nest(*folders)
    with pytest.raises(InputError, match="2 levels of folders") as refusal:
        build().catalogue()
    specs = [shlex.split(option)[0] for option in re.findall(r"for .*: (\".*)", str(refusal.value))]
    assert [build(spec).catalogue().labels for spec in specs] == [upper, lower]


@pytest.mark.parametrize(
    "folders", [("loose", "worn"), ("train/loose", "test/worn"), ("loose/a", "worn/a"), ("loose", "worn", "worn/old")]
)
def test_a_single_level_with_a_choice_needs_no_healthy_folder(folders):
    nest(*folders)
    assert build().catalogue().labels == ("loose", "worn")


def test_sub_folders_of_a_few_recordings_are_no_labels():
    nest("bent", "loose", "worn", "worn/old", "worn/new")
    assert build().catalogue().labels == ("bent", "loose", "worn")


def test_named_levels_become_columns():
    nest("pumpA/worn/900rpm/monday", "pumpB/loose/1200")
    runs = build("folder-per-label:path=rig,folders=[machine,label,speed_rpm]").catalogue().runs
    assert [(run.label, run.columns) for run in runs] == [
        ("worn", {"machine": "pumpA", "speed_rpm": 900, "folder": "monday"}),
        ("loose", {"machine": "pumpB", "speed_rpm": 1200}),
    ]


@pytest.mark.parametrize(
    ("folders", "levels", "cause"),
    [
        (PUMPS, "machine,load", "must name `label`"),
        (PUMPS, "label,label", "no level twice"),
        (PUMPS, "a,b,label", "at level 3"),
        (PUMPS, "speed_rpm,label", "'pumpA' .* is not a speed_rpm"),
        (("a/Worn", "b/worn"), "machine,label", "label folders 'Worn' and 'worn'"),
        (("ok/1", "worn/01"), "label,specimen", "specimen folders '01' and '1'"),
    ],
)
def test_levels_that_do_not_fit_are_refused(folders, levels, cause):
    nest(*folders)
    with pytest.raises(InputError, match=cause):
        build(f"folder-per-label:path=rig,folders=[{levels}]").catalogue()


def test_a_folder_with_no_rate_asks_for_one():
    record("ok/1.csv"), record("worn/1.csv")
    run = build().catalogue().runs[0]
    with pytest.raises(NoSampleRate, match="folder-per-label:path=rig,sample_rate="):
        build().load(run)
    assert build("folder-per-label:path=rig,sample_rate=500").load(run).sample_rate == 500


def test_new_recordings_are_read_like_the_datasets_own():
    dataset = rig("file,label\na.csv,x\n")
    record("../new/today.csv", "GEAR,MOTOR")
    assert [run.id for path in ("new", "new/today.csv") for run in dataset.new_runs(Path(path))] == ["today.csv"] * 2
    write("../new/runs.csv", "file,sample_rate_hz,speed_rpm\ntoday.csv,10,600\n")
    (run,) = dataset.new_runs(Path("new"))
    assert run.speed_rpm == 600
    np.testing.assert_array_equal(dataset.read(run, ["motor"], [(0, 50)])[0], X[1:2])


BELTS = "file,sample_rate_hz,fault.belt_c,fault.belt_a,fault.belt_b\na.csv,200,0,0,0\nb.csv,200,3,8,0\n"


def test_a_printer_is_recognised_and_works_with_the_sensors_that_it_has():
    dataset = rig(BELTS)
    record("a.csv", "gx,gy,gz,temperature,AccX(g),AccY(g),AccZ(g)")
    catalogue = dataset.catalogue()
    assert (dataset.name, catalogue.windowing) == ("delta-printer", Windowing(60, None))
    assert catalogue.channels[2:4] == (Channel("Acc_Z", "acceleration"), Channel("Gyro_X", "angular_rate"))
    np.testing.assert_array_equal(dataset.load(catalogue.runs[0]).values, X[[4, 5, 6, 0, 1, 2]])
    assert catalogue.states == {"belt_a=8+belt_c=3": (8, 0, 3), "healthy": (0, 0, 0)}
    assert build("delta-printer:path=rig,levels=5").catalogue().runs[1].levels == (4, 0, 2)


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (BELTS, "has the columns motor, gear"),
        (BELTS.replace(",8,", ",9,"), "level 9"),
        ("file,label\na.csv,x", "fault.belt_a"),
    ],
)
def test_other_data_are_not_taken_for_a_printer(manifest, cause):
    rig(manifest)
    with pytest.raises(InputError, match=cause):
        build("delta-printer:path=rig").catalogue()


@pytest.mark.parametrize(
    ("name", "runs", "labels", "inputs", "samples"),
    [
        ("gearbox-spur", 160, 8, 2, 133333),
        ("bearing-speeds", 21, 7, 1, 262144),
        ("hydraulic", 158, 144, 8, 600),
        ("motor-phases", 65, 13, 3, 1000),
    ],
)
def test_real_datasets(shared, name, runs, labels, inputs, samples):
    dataset = build(shared / "data" / name)
    catalogue = dataset.catalogue()
    assert (catalogue.name, len(catalogue.runs), len(catalogue.labels)) == (name, runs, labels)
    (window,) = dataset.read(catalogue.runs[-1], catalogue.default_channels, [(0, 10**6)])
    assert window.shape == (inputs, samples)


@pytest.mark.parametrize("name", ["manifest", "folder-per-label", "delta-printer"])
def test_each_dataset_passes_the_plugin_checks(name):
    write("runs.csv", BELTS.replace("a.csv", "ok/a.csv").replace("b.csv", "loose/b.csv"))
    for seed, file in enumerate(["ok/a.csv", "loose/b.csv"]):
        record(file, "ax,ay,az", np.random.default_rng(seed).normal(size=(3, 600)))
    rigbench.check({"name": name, "path": "rig", "sample_rate": 200})
