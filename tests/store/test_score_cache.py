import os
from dataclasses import replace
from pathlib import Path

import pytest
from boards import Guess, edit, with_predictions
from fakes import Centroid, Tones

import rigbench
from rigbench.scoring.details import class_recall
from rigbench.scoring.outcomes import outcomes
from rigbench.store import score_cache
from rigbench.store.results import read_rows, row_path, row_paths


def run(methods, protocols=("run-disjoint", "window-mixed")):
    return rigbench.run(Tones(noise=2), methods, list(protocols), seeds=[1], episodes=2, jobs=0)


@pytest.fixture
def opened(monkeypatch):
    """The names of the result files that pages read."""
    names = []
    monkeypatch.setattr(score_cache, "read_rows", lambda path: names.append(path.name) or read_rows(path))
    return names


def test_adding_a_row_opens_no_other_and_gives_the_page_of_an_empty_cache(opened):
    run([Centroid(), Centroid(sharpness=2.0)])
    opened.clear()
    results = run(Guess(), ["run-disjoint"])
    assert opened == [row_path(Path(), results.rows[0].header).name]
    page = results.page.read_bytes()
    rigbench.cache(prune=True, kind="scores")
    results.page.unlink()
    assert run(Guess(), ["run-disjoint"]).page.read_bytes() == page
    assert len(opened) == 1 + len(row_paths(Path("results")))


def test_a_second_report_opens_no_file_and_gives_the_same(opened):
    run([Centroid(), Guess()])
    rigbench.report("results", pack="board", out=None)
    first = rigbench.report("board")
    page = first.page.read_bytes()
    opened.clear()
    second = rigbench.report("board")
    assert (second.records, second.page.read_bytes(), opened) == (first.records, page, [])
    assert all(record["score"] is not None for record in rigbench.report("board", metric="weighted_f1").records)


def test_a_row_that_is_edited_or_removed_is_never_shown_as_it_was():
    run([Centroid(), Guess()], ["run-disjoint"])
    rigbench.report("results")
    times = {path: path.stat().st_mtime_ns for path in row_paths(Path("results"))}
    path = edit(
        Path("results"), "centroid", lambda r: with_predictions(r, probabilities=0 * r.predictions.probabilities)
    )
    os.utime(path, ns=(times[path], times[path]))
    assert [record["score"] for record in rigbench.report("results").records] == pytest.approx([0.1, 0.1])
    path.unlink()
    assert [record["method"] for record in rigbench.report("results").records] == ["guess"]


def test_cached_scores_are_never_mixed_with_the_predictions_of_a_newer_file():
    run(Centroid(), ["run-disjoint"])
    rigbench.report("results")
    (result,) = rigbench.report("results").board.results
    edit(Path("results"), "centroid", lambda row: row)
    with pytest.raises(rigbench.InputError, match="was changed or removed"):
        outcomes(result.row)


def test_other_scoring_code_does_not_use_the_cached_scores(opened, monkeypatch):
    run(Centroid(), ["run-disjoint"])
    rigbench.report("results")
    opened.clear()
    monkeypatch.setattr(score_cache, "_CODE", (*score_cache._CODE, "rigbench.commands.report"))
    rigbench.report("results")
    assert len(opened) == 1


def test_a_page_shows_a_new_row_though_another_file_is_dated_later():
    run(Centroid(), ["run-disjoint"])
    (path,) = row_paths(Path("results"))
    os.utime(path, (4e9, 4e9))
    run(Centroid(), ["run-disjoint"])
    assert "sharpness=2" in run(Centroid(sharpness=2.0), ["run-disjoint"]).page.read_text(encoding="utf-8")


def test_a_page_is_written_again_only_if_a_row_comes_or_goes_in_any_subfolder():
    rigbench.run(Tones(), Centroid(sharpness=2.0), "run-disjoint", seeds=[1], jobs=0, out="results/older")
    page = run(Centroid(), ["run-disjoint"]).page
    stamp = score_cache.file_stamp(page)
    assert "sharpness=2" in run(Centroid(), ["run-disjoint"]).page.read_text(encoding="utf-8")
    assert score_cache.file_stamp(page) == stamp
    row_paths(Path("results/older"))[0].unlink()
    assert "sharpness=2" not in run(Centroid(), ["run-disjoint"]).page.read_text(encoding="utf-8")


def test_a_row_with_another_catalogue_does_not_get_the_cached_scores():
    run(Centroid(), ["run-disjoint"])
    (result,) = rigbench.report("results").board.results
    runs = tuple(replace(run, label=run.label.upper()) for run in result.row.catalogue.runs)
    relabelled = replace(result.row, catalogue=replace(result.row.catalogue, runs=runs))
    assert list(class_recall(result.row)) == list(result.row.catalogue.labels)
    assert list(class_recall(relabelled)) == [label.upper() for label in result.row.catalogue.labels]


def test_a_score_whose_code_the_key_does_not_cover_is_computed_each_time():
    run(Centroid(), ["run-disjoint"])
    (result,) = rigbench.report("results").board.results
    assert [score_cache.cached_score(lambda row, value=value: value)(result.row) for value in (1, 2)] == [1, 2]
