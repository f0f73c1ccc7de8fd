"""Labels in file names and in columns, rows that are windows, and what a user says that labels mean."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from exports import REGISTRY, SAMPLES, TAKES, X, check, offered, read, rows, table, takes, write

import rigbench
from rigbench.contracts.catalogue import Windowing
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError

FOLDER, TIMED = "folder-per-label:path=rec", table("time,vib\n", "{t},{x}")


@pytest.mark.parametrize(
    "name", ["{label}_{number}.csv", "{label}{number}.csv", "{number}_{label}.csv", "{label}_1800_{number}.csv"]
)
def test_labels_in_file_names_are_offered_as_a_pattern(name):
    takes(name, TIMED)
    check(offered("rec", "Do the names of the files hold them", "the labels healthy, worn"), 1000, ("vib",))


@pytest.mark.parametrize("folder", ["rig (old)", "Bob's rig, day 2"])
def test_what_a_refusal_offers_can_be_typed_whatever_the_folder_is_called(folder):
    takes("{label}_{number}.csv", TIMED)
    Path("rec").rename(folder)
    check(offered(folder, "Do the names of the files hold them", "the labels healthy, worn"), 1000, ("vib",))


def test_folders_for_training_and_test_are_not_the_classes():
    for index, (label, number) in enumerate(TAKES):
        write(f"rec/{'test' if number == 3 else 'train'}_data/{label}_{number}.csv", TIMED(X[index], None))
    catalogue, _ = read(offered("rec", "no two sub-folders that could be labels", "the labels healthy, worn"))
    assert [run.label for run in catalogue.runs] == ["healthy", "worn", "healthy", "healthy", "worn", "worn"]


def test_a_pattern_gives_columns_and_joins_the_pieces_of_a_run_in_order():
    for index, name in enumerate(["inner_race_900rpm_a_9", "inner_race_900rpm_a_10", "ok_1200rpm_a_1", "other"]):
        write(f"rec/{name}.csv", TIMED(X[index], None))
    dataset = REGISTRY.build(Dataset, FOLDER + ",pattern={label}_{speed_rpm}_{run}_#")
    catalogue = dataset.catalogue()
    assert [(run.label, run.speed_rpm) for run in catalogue.runs] == [("inner_race", 900), ("ok", 1200)]
    assert "other.csv" in catalogue.notes[0]
    np.testing.assert_array_equal(dataset.load(catalogue.runs[0]).values[0], X[:2, 0].ravel())


def long_table(header, row):
    parts = [row.replace("LABEL", label).replace("RUN", str(number)) for label, number in TAKES]
    return header + "".join(map(rows, parts, X))


@pytest.mark.parametrize("spec", ["rec", "rec/data.csv"])
def test_one_table_is_split_by_its_run_and_label_columns(spec):
    write("rec/data.csv", long_table("time,vib,run,label,specimen,speed_rpm\n", "{t},{x},RUN,LABEL,LABEL-RUN,90RUN"))
    catalogue = check(spec, 1000, ("vib",))
    assert (catalogue.runs[4].id, catalogue.runs[4].columns) == ("worn/2", {"specimen": "worn-2", "speed_rpm": 902})


def test_columns_of_other_names_are_offered_and_a_numbered_label_is_no_input():
    import pandas as pd

    frame = pd.DataFrame({"vib": X[:, 0].ravel(), "kind": np.repeat([0, 1], 3 * SAMPLES)})
    frame["take"] = np.arange(len(frame)) // SAMPLES
    frame.to_parquet("data.parquet")
    spec = offered("long-table:path=data.parquet,sample_rate=10", "no column 'label'", "the column kind")
    catalogue, values = read(spec + ",run_column=take")
    assert (catalogue.labels, [channel.name for channel in catalogue.channels]) == (("0", "1"), ["vib"])
    np.testing.assert_array_equal(values, X[:, :1])


def test_with_no_run_column_a_label_is_one_run_however_often_it_returns():
    labels = np.repeat(["none", "worn", "none"], 500)
    values = X.ravel()[:1500]
    write("a.csv", "time,vib,label\n" + "".join(f"{n / 1000},{values[n]},{labels[n]}\n" for n in range(1500)))
    catalogue = rigbench.inspect("a.csv", out=None, jobs=1).catalogue
    assert [(run.label, run.samples, run.sample_rate) for run in catalogue.runs] == [
        ("none", 1000, 1000),
        ("worn", 500, 1000),
    ]


def test_a_run_of_two_specimens_is_refused():
    write("data.csv", long_table("time,vib,label,specimen\n", "{t},{x},LABEL,RUN"))
    with pytest.raises(InputError, match=r"specimens '1' and '2'.*run_column=specimen"):
        read("data.csv")


def two_tables(column, first, second):
    for name, cell, values in (("a", first, X[:2]), ("b", second, X[2:4])):
        parts = (rows(f"{{t}},{{x}},1,{label},{cell}", x) for label, x in zip(("ok", "worn"), values, strict=True))
        write(f"rec/{name}.csv", f"time,vib,run,label,{column}\n" + "".join(parts))
    return read("long-table:path=rec")[0]


def test_a_run_with_another_specimen_in_a_second_table_is_refused():
    with pytest.raises(InputError, match=r"run ok/1 has the specimens 'p' and 'q'"):
        two_tables("specimen", "p", "q")


@pytest.mark.parametrize(("second", "speed"), [(900, 900), (1500, None)])
def test_a_run_in_two_tables_has_a_speed_only_if_they_agree(second, speed):
    assert [run.speed_rpm for run in two_tables("speed_rpm", 900, second).runs] == [speed, speed]


def windows(values, header="", label=""):
    return header + "".join(",".join(map(str, row)) + label + "\n" for row in values[0].reshape(-1, 40))


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        (".csv", lambda values, path: windows(values)),
        (".csv", lambda values, path: windows(values, label=f",{len(path.parent.name)}")),
        (".npy", lambda values, path: np.save(path, np.tile(values[0].reshape(-1, 40), (7, 1)))),
    ],
    ids=["plain", "with a number for the label", "matrix"],
)
def test_rows_that_are_windows_make_one_run_and_stay_whole(suffix, save):
    takes("{label}/{number}" + suffix, save)
    spec = offered(f"{FOLDER},sample_rate=100", "numbered columns", "a window per row")
    catalogue = check(spec, 100, ("ch1",), np.tile(X, 7) if suffix == ".npy" else X)
    assert catalogue.windowing == Windowing(40, None)


@pytest.mark.parametrize("stem", ["s", ""])
def test_labelled_windows_are_one_run_per_label_even_across_files(stem):
    header = ",".join(f"{stem}{n}" for n in range(40)) + ",label\n"
    for name, take in (("test", 0), ("train", 1)):
        write(f"rec/{name}.csv", windows(X[take], header, ",healthy") + windows(X[take + 3], "", ",worn"))
    spec = offered("long-table:path=rec,sample_rate=100", "40 numbered columns", "a window per row")
    catalogue, values = read(spec)
    assert [run.id for run in catalogue.runs] == ["healthy/all", "worn/all"]
    np.testing.assert_array_equal(values[:, 0], [X[:2, 0].ravel(), X[3:5, 0].ravel()])
    assert {row.header.status for row in rigbench.run(spec, "knn", jobs=0, out=None).rows} == {"skipped"}


def test_the_numbers_in_the_header_order_a_windows_samples_and_its_stems_are_channels():
    order = sorted(range(40), key=str)
    header = ",".join(f"{axis}{n}" for n in order for axis in "xy") + "\n"

    def save(values, path):
        return header + "".join(",".join(map(str, w[:, order].T.ravel())) + "\n" for w in np.hsplit(values, 5))

    takes("{label}/{number}.csv", save)
    check(f"{FOLDER},rows=windows,sample_rate=100", 100, ("x", "y"))


def louder(label, values):
    return values * (20 if label == "worn" else 1)


def test_new_recordings_are_read_with_the_datasets_parameters():
    for index, (label, number) in enumerate(TAKES):
        write(f"rec/{label}/{number}/acc.csv", "time,junk,vib\n" + rows("{n}0,1 g,{x}", louder(label, X[index])))
    spec = FOLDER + ",files=*/*/acc.csv,columns=vib,time_unit=ms"
    model = pickle.loads(pickle.dumps(rigbench.fit(spec, "knn", window=64, windows=3)))
    write("new/acc.csv", "time,junk,vib\n" + rows("{n}0,1 g,{y}", louder("worn", X[0])))
    write("new/gyro.csv", "not a table")
    assert [(p.recording, p.state) for p in model.predict("new")] == [("acc.csv", "worn")]


def test_a_new_table_is_split_by_its_runs_and_the_model_holds_no_samples():
    parts = [
        rows(f"{{t}},{{x}},{number},{label}", louder(label, x)) for (label, number), x in zip(TAKES, X, strict=True)
    ]
    write("data.csv", "time,vib,run,label\n" + "".join(parts))
    saved = pickle.dumps(rigbench.fit("data.csv", "knn", window=64, windows=3))
    assert X[0, 0, :8].tobytes() not in saved
    write("new.csv", "time,vib,run\n" + rows("{t},{y},a", louder("worn", X[0])) + rows("{t},{y},b", X[1]))
    Path("data.csv").unlink()
    states = {prediction.recording: prediction.state for prediction in pickle.loads(saved).predict("new.csv")}
    assert states == {"new.csv/a": "worn", "new.csv/b": "healthy"}


def manifest(header, *cells, parameters=""):
    for index in range(len(cells)):
        write(f"rec/{index}.csv", TIMED(X[index], None))
    write("rec/runs.csv", f"file,{header}\n" + "".join(f"{index}.csv,{row}\n" for index, row in enumerate(cells)))
    return read("manifest:path=rec" + parameters)[0]


INNER, WEAR = "bearing/inner-race", "gear/wear"


def test_a_manifest_or_a_parameter_says_what_labels_mean():
    cells = "A,healthy", f"B,{WEAR} + Bearing/Inner_race", "B,", "C,"
    catalogue = manifest("label,faults", *cells)
    assert (catalogue.faults, catalogue.healthy, catalogue.runs[1].columns) == ({"A": (), "B": (INNER, WEAR)}, "A", {})
    assert manifest("label,faults", *cells, parameters=f",faults=[B={INNER},C={WEAR}]").faults == {
        "A": (),
        "B": (INNER,),
        "C": (WEAR,),
    }
    assert manifest("label", "normal", "IR").faults == {}


def test_the_faults_of_components_give_those_of_their_states_and_health_stays_known():
    catalogue = manifest("fault.a,fault.b", "0,0", "2,0", "1,1", parameters=f",faults=[a={INNER},b={WEAR}]")
    assert catalogue.faults == {"healthy": (), "a=2": (INNER,), "a=1+b=1": (INNER, WEAR)}


def test_a_geometry_gives_the_published_fault_orders_to_every_run():
    catalogue = manifest("label,Bearing balls,bearing_ball,bearing_pitch,ftf", "a,9,7.94,39.04,0.4", "b,,,,")
    # CWRU's table for the 6205 bearing. Its figure for the ball is twice the spin frequency. A stated order wins.
    expected = {"bpfo": 3.5848, "bpfi": 5.4152, "bsf": 4.7135 / 2, "ftf": 0.4}
    assert [run.machine.facts for run in catalogue.runs] == [pytest.approx(expected, abs=1e-3)] * 2


@pytest.mark.parametrize(
    ("header", "cells", "parameters", "cause"),
    [
        ("label,faults", ["a,bearing/iner-race"], "", "line 2: .*Did you mean 'bearing/inner-race'"),
        ("label,faults", [f"a,{INNER}", f"a,{WEAR}"], "", "line 3: the label 'a' has other faults"),
        ("label", ["worn"], f",faults=[Worn={WEAR}]", "Did you mean 'worn'"),
        ("label", ["worn"], f",faults=[{WEAR}]", "names no label"),
        ("label,bearing_balls", ["a,9"], "", "line 2: a geometry needs"),
        ("label,bearing_balls,bearing_ball,bearing_pitch", ["a,9,39,8"], "", "line 2: The ball diameter"),
        ("label,recorded", ["a,01/02/2024", "b,02/01/2024"], "", "line 2: .* may be 2024-02-01 or 2024-01-02"),
    ],
)
def test_statements_that_cannot_hold_are_refused(header, cells, parameters, cause):
    with pytest.raises(InputError, match=cause):
        manifest(header, *cells, parameters=parameters)


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (["02/03/2024", "14/03/2024"], ["2024-03-02", "2024-03-14"]),
        (["3/2/24 1:05 PM", "3/14/24 12:00:30 AM"], ["2024-03-02 13:05:00", "2024-03-14 00:00:30"]),
        (["01.02.2024", "02.01.2024"], ["2024-02-01", "2024-01-02"]),
        (["2 Mar 2024", '"March 1, 2024 10:00"', "2024/3/4"], ["2024-03-02", "2024-03-01 10:00:00", "2024-03-04"]),
        (["2024-03-02T10:00", "morning"], ["2024-03-02T10:00", "morning"]),
    ],
)
def test_dates_are_brought_to_one_form(dates, expected):
    catalogue = manifest("label,recorded", *(f"a,{date}" for date in dates))
    assert [run.columns["recorded"] for run in catalogue.runs] == expected


def test_one_long_file_per_class_is_scored_on_blocks_of_time_by_default():
    for label, values in (("healthy", X[:3]), ("worn", X[3:])):
        write(f"rec/{label}/all.csv", TIMED(louder(label, np.hstack(values)), None))
    header = rigbench.run("rec", "knn", window=20, seeds=[42], jobs=0, out=None).rows[0].header
    assert (header.protocol, header.status) == ("time-blocks", "ok")
    assert header.promise.gap_s == 0.06 and "record each class again" in header.promise.leak
