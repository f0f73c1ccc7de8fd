import lzma
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from boards import Guess, edit, with_predictions
from fakes import Centroid, Tones

import rigbench
from rigbench.leaderboard.compact import compact
from rigbench.scoring.outcomes import outcomes
from rigbench.store import results
from rigbench.store.results import read_row, read_rows, result_paths, row_paths, write_pack


class Described(Centroid):
    def describe(self):
        return {"training": [{"parameters": 7}], "curve": [{"epoch": 1, "loss": 0.5}]}


def test_a_packed_board_has_the_same_records_in_a_fraction_of_the_size():
    methods = [Described(), Guess(), Centroid(decision="vote")]
    rigbench.run(Tones(noise=2), methods, ["run-disjoint", "window-mixed"], seeds=[1, 2], jobs=0)
    whole = rigbench.report("results", pack="board", out=None)
    packed = rigbench.report("board", out=None)
    assert packed.records == whole.records and not packed.refused
    assert 7 in {record["parameter_count"] for record in packed.records}
    (pack,) = result_paths(Path("board"))
    assert 2 * pack.stat().st_size < sum(path.stat().st_size for path in row_paths(Path("results")))


def test_a_compact_row_keeps_each_decision_s_probabilities_to_three_digits_and_no_curves():
    (row,) = rigbench.run(Tones(noise=2), Described(), "run-disjoint", jobs=0).rows
    small = compact(row)
    assert np.allclose(small.predictions.probabilities, outcomes(row).probabilities, rtol=2**-11, atol=0)
    assert small.tables[0] == {"training": [{"parameters": 7}]}


def test_a_pack_is_an_archive_of_rows_that_pass_a_suite_s_checks(here):
    rigbench.report("alice", suite="board.toml", pack="board")
    subprocess.run([sys.executable, "-m", "tarfile", "-e", "board/rig.rows.tar.xz", "unpacked"], check=True)
    assert len(rigbench.report("unpacked", suite="board.toml").records) == 2
    path = edit(Path("unpacked"), "guess", lambda row: with_predictions(row, run=np.roll(row.predictions.run, 1)))
    assert "runs that it answers" in rigbench.report("unpacked", suite="board.toml").refused[path]
    with pytest.raises(rigbench.InputError, match="Nothing was packed"):
        rigbench.report("unpacked", pack="other")


def test_a_packed_row_never_gives_a_window_metric(here):
    rigbench.report("alice", pack="board")
    with pytest.raises(rigbench.InputError, match="it was packed"):
        rigbench.report("board", metric="window_accuracy")


def test_packing_again_loses_no_row(here):
    first, second = row_paths(Path("alice"))
    rigbench.report(first, pack="board")
    with pytest.raises(rigbench.InputError, match="report on board too"):
        rigbench.report(second, pack="board")
    rigbench.report(["board", first, second], pack="board")
    assert len(read_rows(Path("board/rig.rows.tar.xz"))) == 2


def test_a_pack_that_was_cut_short_is_refused(here):
    rigbench.report("alice", pack="board")
    pack = Path("board/rig.rows.tar.xz")
    pack.write_bytes(pack.read_bytes()[:-9])
    assert "is damaged" in rigbench.report(["alice", "board"]).refused[pack]


def test_a_pack_over_the_limit_is_refused_before_its_end_is_read(here, monkeypatch):
    monkeypatch.setattr(results, "MAX_PACK_BYTES", 1_000_000)
    pack = Path("large.rows.tar.xz")
    pack.write_bytes(lzma.compress(bytes(2_000_000))[:-9])
    assert "over the limit of 1 MB" in rigbench.report(["alice", pack]).refused[pack]


def test_a_small_archive_with_a_table_over_the_limit_is_neither_read_nor_written(here, monkeypatch):
    row = read_row(row_paths(Path("alice"))[0])
    row = with_predictions(row, tables_json=["{}" + " " * 1_100_000] * len(row.tasks))
    write_pack(pack := Path("large.rows.tar.xz"), [row])
    assert len(lzma.decompress(pack.read_bytes())) < 1_000_000
    monkeypatch.setattr(results, "MAX_PACK_BYTES", 1_000_000)
    with pytest.raises(rigbench.InputError, match="over the limit"):
        read_rows(pack)
    with pytest.raises(rigbench.InputError, match="over the limit"):
        write_pack(Path("other.rows.tar.xz"), [row])
    assert not Path("other.rows.tar.xz").exists()
