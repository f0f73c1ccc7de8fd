"""The first screen, from rows whose skill is chosen."""

import re
from dataclasses import replace
from statistics import fmean

import pytest
from scored_rows import catalogue_of, random_row

from rigbench.contracts.catalogue import Windowing
from rigbench.contracts.protocol import Promise
from rigbench.leaderboard.board import build_board
from rigbench.leaderboard.formatting import glossary
from rigbench.leaderboard.ladder import ladder
from rigbench.leaderboard.merge import SourcedRow
from rigbench.leaderboard.terminal import print_overall, print_table
from rigbench.scoring.intervals import estimate

RIGS = {name: catalogue_of([f"{name}{number}" for number in range(3)], 30) for name in ("easy", "hard", "other")}
TABLES = [("easy", "p"), ("hard", "p"), ("hard", "q")]


def row(method, skill, dataset="easy", protocol="p", windowing=None, **header):
    rig = replace(RIGS[dataset], windowing=windowing) if windowing else RIGS[dataset]
    names = {"id": repr((method, dataset, protocol, windowing, header)), "dataset": dataset, "data_id": dataset}
    skill -= 2 * (dataset == "hard")
    return random_row(rig, skill, sum(map(ord, method)), method=method, protocol=protocol, **names | header)


def rows(skills, tables=TABLES, **header):
    return [row(method, skill, *table, **header) for method, skill in skills.items() for table in tables]


def board_of(members, **options):
    return build_board(map(SourcedRow, members), **options)


def overall(members, **options):
    (table,) = board_of(members, **options).overall
    return table, {entry.name: entry for entry in table.entries}


def test_each_track_counts_equally_and_other_methods_do_not_change_a_score():
    members = rows({"good": 3.0, "poor": 1.0})
    easy, hard, alone = (estimate(member).mean for member in members[:3])
    record = next(record for record in board_of(members).records() if record["id"] == members[0].header.id)
    assert record["overall"] == pytest.approx(fmean([fmean([easy, hard]), alone]))
    assert record["overall_low"] < record["overall"] < record["overall_high"]
    assert (record["overall_column"], record["overall_column_score"]) == ("p", pytest.approx(fmean([easy, hard])))
    assert overall(members + rows({"best": 9.0}))[1]["good"].score.estimate.mean == pytest.approx(record["overall"])


def test_a_suites_tracks_join_protocols_and_a_single_track_shows_its_datasets():
    members = rows({"good": 3.0, "poor": 1.0}, [*TABLES, ("other", "r")])
    tracks = {("other", "r"): "first", ("hard", "q"): "first", ("easy", "p"): "second", ("hard", "p"): "second"}
    assert list(overall(members, tracks=tracks)[0].columns) == ["first", "second"]
    table, _ = overall(rows({"good": 3.0, "poor": 1.0}, TABLES[:2]))
    assert list(table.columns) == ["easy", "hard"] and "It is weakest in hard" in table.remarks


def test_skipping_the_hard_data_gains_nothing():
    members = [*rows({"good": 3.0, "poor": 1.0}), row("picky", 2.0)]
    table, entries = overall(members)
    assert estimate(members[-1]).mean > entries["good"].score.estimate.mean
    assert (list(entries), entries["picky"].score) == (["good", "poor", "picky"], None)
    assert entries["picky"].gap.mean == pytest.approx(estimate(members[-1]).mean - estimate(members[0]).mean)
    assert not any("picky" in column.scores for column in table.columns.values())
    place = board_of(members).describe_place("picky")
    assert place.startswith("picky is number 2 of 3 on its 1 table") and "behind good: -0." in place


@pytest.mark.parametrize("header", [{"promise": Promise(leak="shared runs")}, {"dev": True}, {"budget": "quick"}])
def test_leaky_development_and_quick_rows_do_not_count(header):
    members = rows({"good": 3.0, "poor": 1.0})
    with_more = overall(members + rows({"good": 0.0, "poor": 9.0}, [("other", "r")], **header))[1]
    assert with_more["poor"].score == overall(members)[1]["poor"].score


def test_simulated_data_have_their_own_overall_score():
    skills = {"good": 3.0, "poor": 1.0}
    board = board_of(rows(skills) + rows(skills, [("other", "p"), ("other", "q")], simulated=True))
    assert [(len(table.tables), table.marks) for table in board.overall] == [(3, []), (2, ["simulated"])]


def test_a_table_that_few_methods_ran_is_named_and_left_out():
    table, entries = overall([*rows({"good": 3.0, "poor": 1.0}), row("poor", 9.0, "other")])
    assert table.caption.endswith("p on other.") and entries["good"].score.rank == 1


def test_of_a_methods_rows_the_usual_view_counts_and_not_the_best():
    members = rows({"good": 3.0, "poor": 1.0})
    entries = overall([row("poor", 9.0, windowing=Windowing(64, 2)), *members])[1]
    assert entries["poor"].score == overall(members)[1]["poor"].score
    assert glossary(["2 variants", "more signal: 3 s"]).keys() == {"N variants", "more signal"}


@pytest.mark.parametrize(
    ("skills", "verdict"),
    [
        ({"a": 6.0, "b": 1.0, "c": 0.0}, "a is clearly ahead of all 2 other ranked methods."),
        ({"a": 3.0, "b": 3.0}, "No method is clearly ahead."),
        ({"a": 9.0, "b": 9.0, "c": 0.0}, "ahead of 1 of the 2 other ranked methods. It is not clearly ahead of b."),
    ],
)
def test_the_verdict(skills, verdict):
    assert verdict in overall(rows(skills))[0].verdict


def test_a_loss_ranks_its_lowest_first():
    rig = catalogue_of(["crack", "healthy"], 40)
    members = [
        random_row(rig, skill, method=name, id=name + protocol, protocol=protocol)
        for name, skill in (("bad", -1.0), ("good", 5.0))
        for protocol in "pq"
    ]
    table, _ = overall(members, metric="false_alarms")
    assert table.verdict == "good is clearly ahead of bad."
    assert table.remarks.startswith("good beats the second, bad, in 2 of the 2 tables.")


def test_without_a_complete_method_there_is_no_overall_score(capsys):
    pairs = zip(("ab", "bc", "ca"), TABLES, strict=True)
    print_overall(board_of([row(name, 2.0, *table) for names, table in pairs for name in names]).overall)
    assert "No method has a score in all 3 tables" in capsys.readouterr().out


def test_the_terminal_breaks_names_between_parameters_and_explains_marks(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    name = "embedding-xgboost:backbone=(wdcnn:epochs=10),learning_rate=0.05,max_depth=4"
    tables = [("easy", f"protocol-number-{number}") for number in range(9)]
    board = board_of(rows({name: 3.0}, tables, uses=("tacho",)) + rows({"poor": 1.0}, tables))
    print_table(board.records())
    print_overall(board.overall)
    out = capsys.readouterr().out
    for word in ("embedding-xgboost", "backbone", "epochs", "learning_rate=0.05", "max_depth"):
        assert out.count(word) == out.count("wdcnn") >= 11
    assert re.findall(r"number-(\d)", out.partition("Overall")[2].partition("Mean")[0]) == list("012345678")
    assert "tachometer: It was given" in out and max(map(len, out.splitlines())) <= 80


def test_the_ladder_joins_only_rows_with_the_same_windows():
    runs, specimens = ({"promise": Promise(apart=apart)} for apart in (("run",), ("run", "specimen")))
    members = [row("knn", 5.0, **runs), row("knn", 0.0, protocol="q", windowing=Windowing(16, 2), **specimens)]
    assert ladder(board_of(members).tables) is None
    members.append(row("knn", 4.0, protocol="q", window=512, **specimens))
    (line,) = ladder(board_of(members).tables).series
    assert [entry.row for entry in line.entries] == [members[0], members[2]]
