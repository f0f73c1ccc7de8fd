import json
from pathlib import Path

import numpy as np
import pytest
from bearing_signals import SIZE_6205, vibration

import rigbench
from rigbench import InputError
from rigbench.cli.main import main
from rigbench.commands.diagnose.bearing.result import measured_rates, rates_table
from rigbench.commands.diagnose.result import Diagnosis

GEOMETRY = "balls=9,ball=7.94,pitch=39.04"


def write(name, rate=12000, **channels):
    Path(name).parent.mkdir(exist_ok=True)
    time = np.arange(len(next(iter(channels.values())))) / rate
    table = np.column_stack([time, *channels.values()])
    np.savetxt(name, table, "%.8f", ",", header=",".join(["time_s", *channels]), comments="")
    return name


def one(path, bearing=GEOMETRY, **options):
    (result,) = rigbench.diagnose(path, **{"speed_rpm": 1500, "bearing": bearing, "out": None} | options).recordings
    return result


def test_the_command_names_the_fault_and_its_lines_and_writes_a_page(capsys):
    write("today.csv", vibration=vibration("outer", rpm=1470, level_db=6, slip=0))
    with pytest.raises(SystemExit) as ended:
        main(["diagnose", "today.csv", "--speed-rpm", "1500", "--bearing", GEOMETRY, "--json"])
    (result,) = json.loads(capsys.readouterr().out)["recordings"]
    assert (ended.value.code, result["fault"]) == (0, "bearing/outer-race")
    assert result["measured_rpm"] == pytest.approx(1470, rel=0.005)
    assert result["lines"][1]["hertz"] == pytest.approx(2 * SIZE_6205.bpfo * 1470 / 60, rel=0.01)
    page = Path("results/diagnose-bearing.html").read_text("utf-8")
    assert "lines of the outer race" in page and "does not mean a healthy machine" in page and "False alarms" in page


@pytest.mark.parametrize("bearing", ["bpfo=3.585,bpfi=5.415,bsf=4.714", {"bpfo": 3.585, "bpfi": 5.415}, SIZE_6205])
def test_every_form_of_bearing_gives_the_balls_spin(bearing):
    result = one(write("a.csv", vibration=vibration("ball", level_db=6)), bearing)
    assert result.state == "ball" and result.bearing["bsf"] == pytest.approx(2.357, abs=0.002)
    assert any("twice the spin" in remark for remark in result.remarks) == isinstance(bearing, str)


def test_several_files_with_no_bearing_are_searched_and_one_bad_file_costs_only_itself():
    files = [write(f"{name}/a.csv", x=vibration(name, level_db=6)) for name in ("inner", "sound")]
    Path("bad.csv").write_text("x\n1\n2\n")
    diagnosis = rigbench.diagnose(files[0], ["sound", "bad.csv"], speed_rpm=1500, out=None)
    states = {result.recording: result.state for result in diagnosis.recordings}
    assert states == {"inner/a.csv": "inner race", "sound/a.csv": "no bearing fault found", "bad.csv": None}
    assert "--sample-rate" in diagnosis.recordings[2].error and "searched" in diagnosis.notes[1]
    assert {rate.geometry for rate in diagnosis.expected} == {"searched"}


def test_a_manifest_gives_each_recording_its_speed_and_bearing():
    write("a.csv", x=vibration("inner", rpm=900, level_db=6))
    Path("runs.csv").write_text("file,speed_rpm,bpfo,bpfi\na.csv,900,3.585,5.415\n")
    result = one("runs.csv", None, speed_rpm=None)
    assert (result.state, result.searched) == ("inner race", [])
    Path("plant.csv").write_text("file,label,speed_rpm\na.csv,worn,900\n")
    assert one("plant.csv", speed_rpm=None).state == "inner race"


def test_a_file_is_read_with_parameters():
    write("a.csv", x=vibration("inner", level_db=6), y=vibration())
    assert one("folder-per-label:path=a.csv,columns=[y]").state == "no bearing fault found"
    assert one("a.csv", channels="x").state == "inner race"


@pytest.mark.parametrize(
    ("x", "rate", "remark"),
    [
        (vibration(seconds=0.2), 12000, "too short"),
        (vibration(seconds=0.05), 12000, "too short"),
        (vibration("outer", seconds=0.1, level_db=9), 12000, "too short"),
        (np.random.default_rng(0).integers(-2, 3, 24000) / 100, 12000, "only 5 values"),
        (vibration(rate=1000), 1000, "sampled too slowly"),
        (np.zeros(24000), 12000, "x is constant"),
        (np.r_[vibration(), np.zeros(9000)], 12000, "x is zero-padded"),
    ],
)
def test_it_says_when_it_cannot_tell(x, rate, remark):
    result = one(write("a.csv", rate, x=x))
    assert result.state == "cannot tell" and remark in " ".join(result.remarks)


def test_a_dead_channel_and_a_current_are_not_used():
    x = vibration("inner", level_db=6)
    result = one(write("a.csv", acc_x=0 * x, acc_y=x, current=vibration("outer", level_db=20)))
    assert (result.state, result.channel) == ("inner race", "acc_y") and "acc_x is constant" in result.remarks[0]


@pytest.mark.parametrize(
    ("bearing", "remark"),
    [("balls=11,ball=6,pitch=36", "impacts at order 3.5"), ("balls=14,ball=6,pitch=40", "+9% from")],
)
def test_a_wrong_geometry_is_pointed_out(bearing, remark):
    result = one(write("a.csv", x=vibration("outer", level_db=6, slip=0)), bearing)
    assert remark in " ".join(result.remarks)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"speed_rpm": None}, "--speed-rpm"),
        ({"bearing": "6205"}, "not looked up"),
        ({"bearing": "balls=9,ball=7.94"}, "neither a whole geometry"),
        ({"bearing": "bpf0=3"}, "Did you mean"),
        ({"bearing": "bpfo=3,bpfo=4"}, "twice"),
        ({"bearing": "bpfo=nan"}, "above 0"),
        ({"bearing": "bpfo=107,bpfi=162"}, "orders of the shaft"),
        ({"methods": "knn"}, "needs a labelled dataset"),
        ({"channels": "z"}, "Unknown channel"),
    ],
)
def test_bad_input_names_its_remedy(options, message):
    with pytest.raises(InputError, match=message):
        one(write("a.csv", x=vibration(seconds=0.1)), **options)


def test_a_manifest_of_any_name_is_still_a_dataset():
    names = [
        write(f"{label}{n}.csv", x=vibration(label, seed=n, seconds=0.5)) for label in ("ok", "outer") for n in (1, 2)
    ]
    Path("labels.csv").write_text("file,label\n" + "".join(f"{name},{name[:-5]}\n" for name in names))
    new = write("new.csv", x=vibration(seed=3, seconds=0.5))
    assert isinstance(rigbench.diagnose("labels.csv", new, "knn", jobs=0, out=None), Diagnosis)


def test_the_docs_give_the_rates_that_the_page_shows():
    page = (Path(__file__).parents[2] / "docs/validation.md").read_text("utf-8")
    for row in rates_table(measured_rates()).rows:
        assert f"| {' | '.join(row)} |" in page
