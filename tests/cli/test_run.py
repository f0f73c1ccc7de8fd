import json
import shlex
import subprocess
from pathlib import Path

import pytest

from rigbench.cli.main import main

KEYS = (
    "dataset protocol setting method parameters channels window windows budget status reason tasks runs macro_f1 "
    "macro_f1_sd macro_f1_low macro_f1_high accuracy fit_s predict_ms component_macro_f1 hamming_loss exact_match"
)


@pytest.fixture
def run(bench, capsys):
    def call(text):
        with pytest.raises(SystemExit) as stop:
            main([*bench[1:], "--jobs", "0", *shlex.split(text)])
        return stop.value.code, *capsys.readouterr()

    return call


def test_json_is_all_that_reaches_standard_output(bench, fit_log):
    arguments = ["-m", "logged", "-p", "run-disjoint:shots=1", "--json", "--jobs", "1"]
    (record,) = json.loads(subprocess.check_output(bench + arguments))
    assert set(KEYS.split()) <= set(record)
    assert (record["protocol"], record["tasks"], record["window"]) == ("run-disjoint:shots=1", 15, 64)


def test_simulated_data_is_called_simulated_in_the_table_the_json_the_file_and_the_page(run):
    assert "simulated" in run("-m centroid -p run-disjoint")[1].lower()
    assert json.loads(run("-m centroid -p run-disjoint --json")[1])[0]["simulated"] is True
    assert b'"simulated":true' in next(Path("results/rows").iterdir()).read_bytes()
    assert "This dataset is simulated." in Path("results/index.html").read_text("utf-8")


def test_a_failed_row_exits_with_1_and_shows_the_plugins_own_lines(run):
    status, out, err = run("-m raises -m centroid -p run-disjoint --json")
    assert (status, [record["status"] for record in json.loads(out)]) == (1, ["failed", "ok"])
    assert "rogues.py" in err
    assert "worker.py" not in err


def test_with_no_protocol_every_one_that_fits_runs_led_by_cross_validation(run):
    status, out, err = run("-m centroid --json --seeds 1")
    protocols = list(dict.fromkeys(record["protocol"] for record in json.loads(out)))
    assert (status, protocols[0]) == (0, "run-disjoint:shots=all")
    assert {"cross-speed", "window-mixed", "run-disjoint"} <= set(protocols)
    assert "specimen-disjoint" not in protocols
    assert "specimen-disjoint does not fit" in err


def test_results_gather_across_calls_and_each_rows_command_repeats_it(run, capsys):
    from rigbench.store.results import read_row, row_paths

    run("-m centroid:sharpness=2 -p 'run-disjoint:classes=[gear,shaft]' --window 32 --seeds 3,1")
    (row,) = map(read_row, row_paths(Path("results")))
    with pytest.raises(SystemExit):
        main([*shlex.split(row.header.command)[1:], "--json"])
    assert [(r["id"], r["cached"]) for r in json.loads(capsys.readouterr().out)] == [(row.header.id, True)]
    run("-m centroid -p run-disjoint")
    assert len(row_paths(Path("results"))) == 2


def test_a_misspelt_folder_gets_the_nearest_one(run):
    Path("Messungen").mkdir()
    assert "./Messungen" in run("-m centroid -d Mesungen")[2]


def test_what_was_changed_to_fit_the_data_is_printed(run):
    assert "tones: Windows were shortened to 32 samples" in run("-m centroid -p run-disjoint --windows 16")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-m xgbost", "Did you mean 'xgboost'"),
        ("-m centroid -p run-disjoint:shot=1", "Did you mean 'shots'"),
        ("-m centroid -p run-disjoint:shots=0", "1 or more"),
        ("-m centroid -p run-disjoint:shots=9", "10 runs per class"),
        ("-m centroid -d no/such/folder", "does not exist"),
        ("-m centroid --seeds one", "whole numbers"),
        ("-m centroid --window 0", "from 1 up"),
        ("-m centroid --channels z", "Unknown channel"),
        ("-m centroid --out fake_plugins.py", "Choose another --out"),
        ("-m centroid --device tpu", "auto, cpu, cuda or mps"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(run, arguments, message):
    status, _, err = run(arguments)
    assert (status, message in err, "Traceback" in err) == (2, True, False)
