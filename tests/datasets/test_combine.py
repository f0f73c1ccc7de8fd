import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from machines import Machines

import rigbench
from rigbench import Catalogue, InputError, Machine, Run
from rigbench.contracts.faults import faults_of
from rigbench.contracts.machine import bearing
from rigbench.data.measuring import measured
from rigbench.plugins.datasets.combine import Combine


def rig(title, **parameters):
    return Machines(title=title, **{"machines": (("a", 1000, 1),)} | parameters)


def test_classes_are_matched_by_fault_and_the_notes_say_how():
    second = rig("two", labels=("Normal", "IR007", "IR014", "mystery"), channels=(("accel", "acceleration"),))
    catalogue = measured(Combine(datasets=(rig("one"), second)))
    counts = {label: len(runs) for label, runs in catalogue.classes.items()}
    assert counts == {"bearing/inner-race": 9, "bearing/outer-race": 3, "healthy": 6}
    assert {run.columns["machine"] for run in catalogue.runs} == {"one", "two"}
    notes = " ".join(catalogue.notes)
    assert "IR007, IR014 as bearing/inner-race" in notes and "accel as vibration" in notes
    assert "not known: mystery" in notes


@pytest.mark.parametrize(
    ("label", "fault"),
    [
        ("Outer race fault", "bearing/outer-race"),
        ("inner_ring_0.5mm", "bearing/inner-race"),
        ("OR021@6", "bearing/outer-race"),
        ("roller", "bearing/ball"),
        ("gear/crack", "gear/crack"),
        ("inner_outer", None),
        ("B", None),
        ("ball_screw", None),
    ],
)
def test_only_plain_names_are_taken_for_a_fault(label, fault):
    assert faults_of(Catalogue((Run("1", label), Run("2", "healthy")), ())) == {
        label: fault and (fault,),
        "healthy": (),
    }


def test_channels_are_matched_by_kind_or_by_the_users_choice():
    first = rig("one", channels=(("i", "current"), ("x", "vibration"), ("y", "vibration")))
    second = rig("two", channels=(("z", "vibration"),), gain=1000)
    for channels, row in [((), 1), (("y", "z"), 2)]:
        dataset = Combine(datasets=(first, second), channels=channels, normalise=False)
        run = dataset.catalogue().runs[0]
        assert np.array_equal(dataset.load(run).values, first.load(first.catalogue().runs[0]).values[[row]])
    dataset = Combine(datasets=(first, second))
    assert dataset.load(dataset.catalogue().runs[-1]).values.std() == pytest.approx(1)


def test_each_machine_keeps_its_fault_orders_and_pulses():
    class Geared(Machines):
        def catalogue(self):
            catalogue = super().catalogue()
            runs = [replace(run, machine=Machine(bpfo=self.gain)) for run in catalogue.runs]
            return replace(catalogue.keep(runs), tacho="t", pulses_per_rev=10 * self.gain)

    channels = (("x", "vibration"), ("t", "tacho"))
    parts = tuple(Geared(title=f"rig{gain}", gain=gain, channels=channels) for gain in (3, 4))
    catalogue = measured(Combine(datasets=parts))
    assert {(run.columns["machine"], run.machine.bpfo, run.machine.pulses_per_rev) for run in catalogue.runs} == {
        (f"rig{gain}/{name}", gain, 10 * gain) for gain in (3, 4) for name in "abc"
    }
    assert catalogue.tacho == "tacho"
    nested = Combine(datasets=(Combine(datasets=parts), Geared(title="rig5", gain=5, channels=channels)))
    assert {run.machine.pulses_per_rev for run in nested.catalogue().runs} == {30, 40, 50}


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (rig("one"), "both called"),
        (rig("two", labels=("ok", "bad")), "which faults"),
        (rig("two", channels=(("i", "current"),)), "cannot be matched"),
    ],
)
def test_what_cannot_be_matched_is_refused(second, message):
    with pytest.raises(InputError, match=message):
        Combine(datasets=(rig("one"), second)).catalogue()


def write_rig(folder, seed):
    rng = np.random.default_rng(seed)
    Path(folder).mkdir()
    lines = ["file,label,sample_rate_hz"]
    for number, label in enumerate(["healthy", "inner"] * 2):
        np.savetxt(f"{folder}/{number}.csv", rng.normal(size=4000), header="x", comments="")
        lines.append(f"{number}.csv,{label},1000")
    Path(folder, "runs.csv").write_text("\n".join(lines))


def test_folders_are_combined_and_a_recording_in_two_of_them_is_refused():
    write_rig("first", 1)
    write_rig("second", 2)
    options = {"seeds": [1], "jobs": 0, "out": None}
    results = rigbench.run("combine:datasets=[./first,./second]", "knn", "cross-machine", **options)
    assert [record["setting"] for record in results.records] == ["all", "first", "second"]
    rigbench.check("combine:datasets=[./first,./second]", jobs=0)
    shutil.copy("first/0.csv", "second/0.csv")
    with pytest.raises(InputError, match="same recording"):
        rigbench.run("combine:datasets=[./first,./second]", "knn", "cross-machine", **options)


def test_fault_orders_follow_from_a_bearings_geometry():
    # CWRU's published orders for its 6205, and the formulas at a contact angle of 60 degrees.
    assert list(bearing(9, 7.94, 39.04).facts.values()) == pytest.approx([3.5848, 5.4152, 2.3567, 0.39831], abs=1e-4)
    assert list(bearing(10, 2, 10, 60).facts.values()) == pytest.approx([4.5, 5.5, 2.475, 0.45])
    with pytest.raises(InputError, match="under the pitch"):
        bearing(9, 39.04, 7.94)
