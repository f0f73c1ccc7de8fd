"""The package's own builders convert synthetic files here, so the metadata are in its real form."""

import csv
import shutil
import sys
from itertools import product
from pathlib import Path

import bearing_datasets
import numpy as np
import pytest
import yaml
from scipy.io import savemat

import rigbench
from rigbench import Dataset, InputError
from rigbench.contracts.faults import check_fault
from rigbench.data.measuring import measured
from rigbench.plugins.datasets.bearing_datasets.package import describe
from rigbench.plugins.datasets.bearing_datasets.states import row_faults
from rigbench.registry.registry import Registry

DEFINITIONS = Path(bearing_datasets.__file__).parent / "datasets"
RNG = np.random.default_rng(0)
INTERSHAFT = RNG.normal(size=(5, 6, 8, 3000))
"""(files, segments, rows, samples)"""


def mat(path, **variables):
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, variables)


def paderborn(raw):
    lengths = {"force": 300, "phase_current_1": 4803, "speed": 300, "temp_2_bearing_module": 5, "vibration_1": 4800}
    with (DEFINITIONS / "paderborn/bearings.csv").open() as table:
        bearings = [row["bearing_id"] for row in csv.DictReader(table)]
    for bearing, condition in product(bearings, ("N15_M07_F10", "N09_M01_F10")):
        name = f"{condition}_{bearing}_1"
        signals = [(channel, RNG.normal(size=length)) for channel, length in lengths.items()]
        mat(raw / bearing / bearing / f"{name}.mat", **{name: {"Y": np.array(signals, [("Name", "O"), ("Data", "O")])}})


def ottawa_uored(raw):
    for bearing, stage in product(range(1, 21), range(3)):
        values = RNG.normal(size=(500, 5))
        values[0, 2:4] = 1750 + bearing, 400
        mat(raw / "all" / f"{'IOBC'[(bearing - 1) // 5] if stage else 'H'}_{bearing}_{stage}.mat", x=values)


def hit_sm(raw):
    for rig, state, rpm in product(("Self-built", "SpectraQuest MFS"), ("Normal", "IR2", "IR5", "OR8"), (600, 900)):
        mat(raw / f"{rig} dataset" / f"{state}_{rpm}.mat", x=RNG.normal(3, 0.01 if state == "Normal" else 5, 500))


def hit_intershaft(raw):
    for number, (values, state) in enumerate(zip(INTERSHAFT, (0, 0, 1, 1, 2), strict=True), 1):
        values[:, 6, :2] = [[1000, 1200]] * 3 + [[2000, 2400]] * 3
        values[:, 7, 0] = state
        np.save(raw / f"data{number}.npy", values)


def hust(raw):
    for fault, model, load in product("NIO", "45", "02"):
        mat(raw / f"{fault}{model}0{load}.mat", data=RNG.normal(size=500), fs=24.9)


def kaist_speed(raw):
    (raw / "part1").mkdir()
    for state, trial in product(("normal", "inner"), ("0", "1", "constant")):
        np.savetxt(raw / f"part1/vibration_{state}_{trial}.csv", np.full((50, 4), 9.80665), delimiter=",")
    for state in ("normal", "inner"):
        np.savetxt(raw / f"part1/current_{state}_0.csv", np.ones((50, 3)), delimiter=",")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("built")
    for write in (paderborn, ottawa_uored, hit_sm, hit_intershaft, hust, kaist_speed):
        raw, definition = tmp_path_factory.mktemp("raw"), tmp_path_factory.mktemp("definition")
        write(raw)
        shutil.copytree(DEFINITIONS / write.__name__, definition, dirs_exist_ok=True)
        (definition / "files.lock.json").unlink()
        spec = yaml.safe_load((definition / "dataset.yaml").read_text("utf-8"))
        spec.pop("files", None)
        spec["sources"] = [{"type": "local", "path": str(raw)}]
        (definition / "dataset.yaml").write_text(yaml.safe_dump(spec), "utf-8")
        bearing_datasets.build(definition, root)
    return root


@pytest.fixture
def dataset(root):
    return lambda parameters: Registry().build(Dataset, f"bearing-datasets:{parameters},path={root}")


def specimens(catalogue):
    return {label: {run.columns["specimen"] for run in runs} for label, runs in catalogue.classes.items()}


def test_paderborn_has_its_32_bearings_as_specimens(dataset):
    catalogue = measured(dataset("name=paderborn"))
    assert specimens(catalogue) == {
        "healthy": {f"K00{number}" for number in range(1, 7)},
        "inner": {f"KI{number:02}" for number in (1, 3, 4, 5, 7, 8, 14, 16, 17, 18, 21)},
        "inner+outer": {"KB23", "KB24", "KB27"},
        "outer": {f"KA{number:02}" for number in (1, 3, 4, 5, 6, 7, 8, 9, 15, 16, 22, 30)},
    }
    assert {(run.speed_rpm, run.columns["load"]) for run in catalogue.runs} == {(1500, 0.7), (900, 0.1)}
    assert catalogue.faults["inner+outer"] == ("bearing/inner-race", "bearing/outer-race")
    assert (catalogue.components, catalogue.states["outer"], catalogue.healthy) == (
        ("inner", "outer"),
        (0, 1),
        "healthy",
    )


def test_fault_orders_do_not_reveal_who_made_a_bearing(dataset):
    (machine,) = {run.machine for run in measured(dataset("name=paderborn")).runs}
    assert machine.bpfo == pytest.approx(8 / 2 * (1 - 6.75 / 29.05), abs=1e-4)


def test_bearing_models_with_other_orders_are_other_machines(dataset):
    orders = {run.columns["machine"]: run.machine.bpfi for run in measured(dataset("name=hust")).runs}
    assert orders == pytest.approx({"6204": 4 * (1 + 7.6 / 33.5), "6205": 4.5 * (1 + 7.8 / 38.5)}, abs=1e-4)


def test_a_uored_bearing_is_one_specimen_when_healthy_and_when_faulty(dataset):
    catalogue = measured(dataset("name=ottawa_uored"))
    ranges = {"healthy": (1, 21), "inner": (1, 6), "outer": (6, 11), "ball": (11, 16), "cage": (16, 21)}
    assert specimens(catalogue) == {label: set(map(str, range(*ends))) for label, ends in ranges.items()}
    assert {run.speed_rpm for run in catalogue.runs} == {1760}, "the measured speeds would name the bearing"
    assert catalogue.inputs == ("accelerometer",)


def test_a_run_has_the_channels_of_one_sample_rate(dataset):
    catalogue = measured(dataset("name=paderborn"))
    channels = {channel.name: (channel.kind, channel.position) for channel in catalogue.channels}
    assert channels == {"vibration": ("vibration", "test bearing"), "phase_current_1": ("current", "motor supply")}
    assert {(run.sample_rate, run.samples) for run in catalogue.runs} == {(64_000, 4800)}
    assert "another rate: force, speed, temperature" in catalogue.notes[0]
    slow = measured(dataset("name=paderborn,channel=[force,speed]"))
    assert {(run.sample_rate, run.samples, run.lacks) for run in slow.runs} == {(4000, 300, ())}


def test_sensors_that_were_recorded_separately_make_no_further_runs_and_units_are_made_equal(dataset):
    kaist = dataset("name=kaist_speed")
    values = {run.id: kaist.load(run).values.mean() for run in kaist.catalogue().classes["inner"]}
    in_g = {"vibration_inner_0": 9.80665, "vibration_inner_1": 9.80665, "vibration_inner_constant": 1}
    assert values == pytest.approx(in_g)
    assert [run.sample_rate for run in dataset("name=kaist_speed,quantity=current").catalogue().runs] == [100_000] * 2


def test_pieces_of_one_recording_are_one_run_and_only_the_needed_ones_are_read(dataset, monkeypatch):
    engine = dataset("name=hit_intershaft")
    catalogue = engine.catalogue()
    assert len(catalogue.runs) == 5 * 2
    run, whole = catalogue.run("data3_003"), np.hstack(INTERSHAFT[2, 3:, :6])
    np.testing.assert_array_equal(engine.load(run).values, whole)
    read, signal = [], bearing_datasets.Dataset.signal
    monkeypatch.setattr(bearing_datasets.Dataset, "signal", lambda s, id, **k: read.append(id) or signal(s, id, **k))
    (window,) = engine.read(run, ["acceleration_4"], [(2900, 3100)])
    np.testing.assert_array_equal(window, whole[[3], 2900:3100])
    assert read == ["data3_003/acceleration_4", "data3_004/acceleration_4"]


def test_two_rigs_are_two_machines_and_one_is_used_unless_both_are_named(dataset):
    catalogue = dataset("name=hit_sm").catalogue()
    assert all(run.id.startswith("self_built") for run in catalogue.runs) and "rig=spectraquest" in catalogue.notes[0]
    assert all(run.id.startswith("spectra") for run in dataset("name=hit_sm,rig=spectraquest").catalogue().runs)
    both = dataset("name=hit_sm,rig=[self_built,spectraquest]").catalogue()
    assert {run.columns["machine"] for run in both.runs} == {"self_built", "spectraquest"}


@pytest.mark.parametrize(
    "label, expected",
    [
        ("none", ("healthy", "inner_1", "inner_2", "outer_3")),
        ("type", ("healthy", "inner", "outer")),
        ("native", ("IR2", "IR5", "Normal", "OR8")),
    ],
)
def test_label_chooses_the_classes(dataset, label, expected):
    assert dataset(f"name=hit_sm,label={label}").catalogue().labels == expected


def test_a_gain_that_differs_between_files_is_removed(dataset):
    for parameters, deviation in (("name=hit_sm", 1), ("name=hit_sm,normalise=false", 0.01)):
        hit = dataset(parameters)
        (window,) = hit.read(hit.catalogue().classes["healthy"][0], ["vibration"], [(0, 500)])
        assert window.std() == pytest.approx(deviation, rel=0.15)


@pytest.mark.parametrize(
    "fault_type, location, label, detail, expected",
    [
        (
            "gear+inner",
            "gearbox+gearbox_bearing",
            "teeth_break_and_inner",
            None,
            "bearing/inner-race gear/broken-tooth",
        ),
        ("gear+gear", "gearbox+gearbox", "spur 2", "32T chipped; 48T eccentric", "gear/chipped-tooth gear/eccentric"),
        ("electrical", "motor_rotor", "RB3", None, "rotor/broken-bar"),
        ("electrical", "motor_rotor", "MF", None, "rotor/other"),
        ("shaft", "motor_rotor", "B-R", "bowed rotor", "shaft/bent"),
        ("inner+outer", "unknown", "IO", None, "bearing/inner-race bearing/outer-race"),
    ],
)
def test_faults_are_named_in_the_vocabulary(fault_type, location, label, detail, expected):
    row = {"fault_type": fault_type, "fault_location": location, "native_label": label}
    faults = row_faults(row | ({"fault_detail": detail} if detail else {}))
    assert faults == tuple(expected.split())
    for fault in faults:
        check_fault(fault)


def test_rows_and_their_commands_spell_the_dataset_as_it_was_typed(root):
    shutil.copytree(root / "paderborn", Registry().build(Dataset, "bearing-datasets:name=x").location / "paderborn")
    spec = "bearing-datasets:name=paderborn,fault_origin=[none,real]"
    (row,) = rigbench.run(spec, "knn", "specimen-disjoint:choices=2", seeds=[0], jobs=0, out=None).rows
    assert len(row.catalogue.runs) == 2 * (6 + 14)
    assert (row.header.status, row.header.dataset, row.header.dataset_spec) == ("ok", spec, spec)
    assert spec in row.header.command


@pytest.mark.parametrize("name", ["paderborn", "hit_intershaft", "hit_sm"])
def test_it_passes_the_checks_of_a_dataset(dataset, name):
    (report,) = rigbench.check(dataset(f"name={name}"))
    assert len(report.having("passed")) == len(report.results)


def test_the_list_has_each_dataset_or_the_reason_for_refusing_it():
    *_, parameters, usable, refused = rigbench.list("bearing-datasets").sections[0].blocks
    assert "name" in [row[0] for row in parameters.rows]
    assert sorted(row[0] for row in (*usable.rows, *refused.rows)) == bearing_datasets.list_datasets()
    run_to_failure = {name for name, reason in refused.rows if "run-to-failure" in reason}
    with_life = {path.parent.name for path in DEFINITIONS.glob("*/builder.py") if '"rul_' in path.read_text("utf-8")}
    assert run_to_failure == with_life
    assert dict(refused.rows).keys() - with_life == {"adelaide", "dcase_bearing", "subf_v1", "subf_v2", "vbl_va001"}


def test_what_is_read_from_the_descriptions_still_holds_in_this_version_of_the_package():
    usable = [item for item in map(describe, bearing_datasets.list_datasets()) if not item.refusal]
    assert {item.name: item.piece_column for item in usable if item.piece_column} == {
        "cumtb_pitch": "chunk",
        "hit_intershaft": "segment",
        "laspi": "repetition",
        "nln_emp": "repetition",
    }
    assert {item.name: item.pulses_per_rev for item in usable if item.pulses_per_rev} == {
        **dict.fromkeys(("mafaulda", "mcc5_thu_gearbox", "mcc5_thu_motor"), 1),
        "ottawa_2018": 1024,
        "phm09": 10,
    }


def test_fetching_is_left_to_the_package(monkeypatch):
    calls = []
    monkeypatch.setattr(bearing_datasets, "build", lambda *arguments: calls.append(arguments))
    folder = rigbench.fetch("bearing-datasets:name=paderborn")
    with pytest.raises(InputError, match="run-to-failure"):
        rigbench.fetch("bearing-datasets:name=femto")
    assert calls == [("paderborn", folder)]


@pytest.mark.parametrize(
    "parameters, complaint",
    [
        ("label=type", "needs the parameter `name`, as in bearing-datasets:name="),
        ("name=paderbron", "Did you mean 'paderborn'"),
        ("name=jnu", "not downloaded .* bench fetch .*bearing-datasets:name=jnu,path="),
        ("name=hit_sm,rig=self-built", "Did you mean 'self_built'"),
        ("name=hit_sm,rig=[]", "Unknown rig"),
        ("name=hit_sm,rigs=a", "Did you mean 'rig'"),
        ("name=hust,label=size", "does not grade its faults"),
    ],
)
def test_bad_input_names_the_remedy(dataset, parameters, complaint):
    with pytest.raises(InputError, match=complaint):
        dataset(parameters).catalogue()


def test_a_damaged_signal_file_is_named(root, tmp_path):
    shutil.copytree(root / "hust", tmp_path / "hust")
    (tmp_path / "hust/signals/part-float64.parquet").write_text("damaged")
    with pytest.raises(InputError, match="Delete that folder, and fetch it again"):
        measured(Registry().build(Dataset, f"bearing-datasets:name=hust,path={tmp_path}"))


def test_without_the_package_the_install_command_is_named(monkeypatch):
    describe.cache_clear()
    monkeypatch.setitem(sys.modules, "bearing_datasets", None)
    assert 'pip install -e ".[bearing-datasets]"' in rigbench.list("bearing-datasets").sections[0].blocks[-1]
    with pytest.raises(InputError, match="pip install"):
        rigbench.fetch("bearing-datasets:name=paderborn")
