import csv
import io
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from boards import AWKWARD
from fakes import Centroid, Tones
from markdown_it import MarkdownIt

import rigbench
from rigbench import InputError
from rigbench.cli.main import main
from rigbench.scoring.metrics import scores
from rigbench.store.results import read_row, row_paths

NAME = r"a|b *c* [d](e) \input{f} $g$ &amp; ~h^ `i` 5% #_ <j> λ=1 --"


def lines(folder, **options):
    """The CSV's lines, by method."""
    text = rigbench.report(folder, out=None, **options).text("csv")
    return {line["method"]: line for line in csv.DictReader(io.StringIO(text))}


def headings(folder, **options):
    text = rigbench.report(folder, out=None, **options).text()
    return [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("| Method")]


def rows(folder, method):
    return {row.header.setting: row for row in map(read_row, row_paths(folder)) if row.header.method == method}


def test_cells_are_means_and_sds_over_tasks_and_the_average_is_over_columns(papers):
    line, stored = lines(papers / "speeds", by="setting")["blurred"], rows(papers / "speeds", "blurred")
    tasks = {name.replace(" to ", "→"): scores(row).tasks for name, row in stored.items() if name != "all"}
    assert len(tasks) == 6
    for name, values in tasks.items():
        assert (float(line[name]), float(line[f"{name} sd"])) == pytest.approx(
            (values.mean(), values.std(ddof=1)), abs=1e-6
        )
    means = [values.mean() for values in tasks.values()]
    assert (float(line["Average"]), float(line["Average sd"])) == pytest.approx(
        (np.mean(means), np.std(means, ddof=1)), abs=1e-6
    )


def test_intervals_and_bold_agree_with_the_leaderboard(papers):
    table = lines(papers / "speeds", by="setting", spread="interval", percent=True)
    records = rigbench.report(papers / "speeds", out=None).records
    assert {record["rank"] == 1 for record in records} == {True, False}
    for record in records:
        line, column = table[record["method"]], record["setting"].replace(" to ", "→").replace("all", "Average")
        assert float(line[f"{column} low"]) == pytest.approx(100 * record["score_low"], abs=1e-5)
        assert (column in line["tied"].split("; ")) == (record["rank"] == 1)
    assert "Average" in table["network"]["best"] and not table["blurred"]["best"].count("Average")


def test_for_a_loss_the_lowest_is_best(papers):
    table = lines(papers / "rigs", by="dataset", metric="false_alarms", datasets=["rig_b", "rig_c"])
    assert (table["network"]["best"], table["guess"]["best"]) == ("rig_b; rig_c; Average", "")


def test_simulated_and_real_datasets_have_separate_tables_and_a_gap_leaves_no_average(papers):
    assert headings(papers / "rigs", by="dataset") == [
        ["Method", "Parameters", "rig\\_a", "rig\\_b", "rig\\_c", "Average"],
        ["Method", "Parameters", "tones"],
    ]
    text = rigbench.report(papers / "rigs", by="dataset", out=None).text()
    assert re.findall("### .*", text)[1].endswith("(simulated)") and text.count("simulated") == 1
    assert re.search(r"\| blurred \|  \| [^|]+( \| \N{EN DASH}){3} \|", text) and "| network | 4.23k |" in text


def test_a_leaky_score_is_marked_and_never_bold(papers):
    network = lines(papers / "leaky", by="setting")["network"]
    assert (network["leaky"], network["tied"], network["marks"]) == ("mixed; Average", "disjoint", "simulated")
    text = rigbench.report(papers / "leaky", by="setting", out=None).text("latex")
    assert text.count(r"\textsuperscript{$\dagger$}") == 6 and r"$\dagger$ Leaky." in text


def test_noise_levels_are_in_order_and_a_level_that_ran_twice_counts_once(papers):
    levels = ["\N{MINUS SIGN}4", "2", "10", "clean"]
    assert headings(papers / "noise", by="test_snr_db") == [["Method", "Parameters", *levels, "Average"]]
    assert len(rigbench.report(papers / "noise", by="test_snr_db", out=None).paper.grids("test_snr_db")[0].lines) == 3
    assert [*(f"{level} dB" for level in levels[:3]), "clean"] in [
        row[2:-1] for row in headings(papers / "noise", by="setting")
    ]


def test_a_sweep_has_a_column_for_the_default_value_and_repeats_a_method_that_lacks_the_parameter(papers):
    assert headings(papers / "widths", by="width") == [["Method", "Parameters", "1", "4", "16", "Average"]]
    table = lines(papers / "widths", by="width", methods=["network", "blurred"])
    assert table["blurred"]["1"] == table["blurred"]["16"] != table["network"]["4"] != ""


def test_nested_and_protocol_parameters_are_columns_too():
    methods = [Centroid(), {"name": "preprocessed", "learner": Centroid()}]
    rigbench.run(Tones(), methods, "run-disjoint", sweep=["sharpness=1,2", "shots=2,3"], seeds=[1], jobs=0)
    assert headings("results", by="sharpness") == [["Method", "1", "2", "Average"]] * 2
    assert headings("results", by="shots") == [["Method", "2", "3", "Average"]]
    assert set(lines("results", by="sharpness")) == {"centroid", "preprocessed:learner=centroid", "No-signal control"}


def test_hidden_variants_are_still_counted_and_methods_keep_the_order_given(papers):
    table = lines(papers / "widths", by="metric", methods=["blurred", "network"])
    assert list(table) == ["blurred", "network", "No-signal control"]
    assert "one of 3 variants" in table["network"]["marks"] and table["network"]["parameters"] == "4234"


def test_window_accuracy_counts_single_windows_beside_other_metrics(papers, capsys):
    with pytest.raises(SystemExit) as stop:
        main(
            [
                "report",
                str(papers / "widths"),
                "--metric",
                "accuracy,window_accuracy",
                "--table",
                "csv",
                "-m",
                "blurred",
            ]
        )
    line = next(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    row = rows(papers / "widths", "blurred")["all"]
    truth = np.array([row.catalogue.labels.index(run.label) for run in row.catalogue.runs])[row.predictions.run]
    expected = np.mean(row.predictions.probabilities.argmax(axis=1) == truth)
    assert (stop.value.code, float(line["Window accuracy"])) == (0, pytest.approx(expected, abs=1e-6))
    assert line["Accuracy"] != line["Window accuracy"]
    (record,) = rigbench.report(
        papers / "widths", metric="accuracy,window_accuracy", methods="blurred", out=None
    ).records
    assert record["window_accuracy"] == pytest.approx(expected)


def test_display_names_may_hold_equals_signs_and_carry_over_to_variants(papers, caplog):
    names = ["network=Ours", "network:width=16=Wide (w=16)", "blured=B"]
    assert {"Ours", "Wide (w=16)", "Ours (width=1)", "blurred"} <= set(
        lines(papers / "widths", by="metric", names=names)
    )
    assert "Did you mean 'blurred'" in caplog.text


@pytest.mark.parametrize("name", [NAME, *AWKWARD])
def test_a_display_name_stays_text(papers, name):
    report = rigbench.report(papers / "rigs", by="dataset", names={"guess": name, "rig_a": name}, out=None)
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(report.text())
    assert [*map(unescape, re.findall(r"<t[dh][^>]*>([^<]*)</t[dh]>", html))].count(name) == 3
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(report.text("csv"))) for cell in row)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "widht"}, "Did you mean 'width'"),
        ({"by": "shots"}, "No rows differ in `shots` alone"),
        ({"methods": "netwrok"}, "Did you mean 'network'"),
        ({"settings": "0 to 1"}, "Unknown setting"),
        ({"names": "network"}, "--name takes"),
        ({"spread": "se"}, "Unknown spread"),
    ],
)
def test_a_bad_option_names_its_cause(papers, options, message):
    with pytest.raises(InputError, match=message):
        rigbench.report(papers / "widths", out=None, **options).text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles_and_fits_the_page(papers):
    names = {"guess": NAME, "rig_a": "[a] & b", "blurred": "*"}
    reports = [
        rigbench.report(papers / "speeds", by="setting", spread="interval", names=names, out=None),
        rigbench.report(papers / "rigs", by="dataset", metric="accuracy,macro_f1", percent=True, names=names, out=None),
        rigbench.report(papers / "noise", by="test_snr_db", spread="none", out=None),
        rigbench.report(papers / "leaky", by="setting", out=None),
        rigbench.report(papers / "leaky", out=None),
    ]
    tables = "".join(report.text("latex") for report in reports)
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    Path("paper.tex").write_text(f"{start}\n{tables}\\end{{document}}\n", "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout and Path("paper.pdf").stat().st_size > 0


def test_episodes_that_repeat_one_task_give_no_sd():
    rigbench.run(Tones(runs=3), Centroid(), "cross-speed", seeds=[1], episodes=3, jobs=0)
    text = rigbench.report("results", by="setting", out=None).text()
    assert "Score over 1 task." in text and text.count("±") == 2  # The average's, and its description.


def test_a_display_name_fits_a_spec_as_it_was_typed_and_a_plugin_within_another():
    methods = ["knn:p=1,n_neighbors=3", "preprocessed:learner=knn,relieff=4"]
    rigbench.run(Tones(), methods, "run-disjoint", seeds=[1], episodes=1, jobs=0)
    names = [f"{methods[0]}=Near (k=3)", "knn=kNN"]
    assert {"Near (k=3)", "preprocessed:learner=kNN,relieff=4"} <= lines("results", by="metric", names=names).keys()


def test_a_latex_table_that_would_overfill_a_page_continues_in_another():
    methods = [Centroid(sharpness=value) for value in range(1, 18)]
    rigbench.run(Tones(runs=3), methods, "cross-speed:pairs=all", seeds=[1], episodes=1, jobs=0)
    text = rigbench.report("results", by="setting", out=None).text("latex")
    assert (text.count(r"\begin{table*}"), text.count("continued")) == (2, 1)


def test_only_the_best_is_bold_and_only_what_is_clearly_worse_is_marked(workshop):
    chosen = {"datasets": "single", "by": "metric", "spread": "none", "out": None}
    text = rigbench.report(workshop / "wide", **chosen).text("markdown")
    assert "| guess | 0.100<sup>↓</sup> |" in text and "| **" in text
    text = rigbench.report(workshop / "wide", methods=["centroid", "centroid:sharpness=2.0"], **chosen).text("markdown")
    assert "↓" not in text and "No difference is significant" in text
