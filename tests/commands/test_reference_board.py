"""The reference leaderboard that is committed in board/."""

from pathlib import Path

import pytest

import rigbench

ROOT = Path(__file__).parents[2]


def test_the_board_passes_the_suites_checks_with_no_data_and_has_the_manuals_scores():
    report = rigbench.report(ROOT / "board", suite="standard", out=None)
    assert not report.refused and not report.conflicts
    assert "failed" not in set(report.table["status"])
    assert report.table["dataset"].nunique() == 11  # Ten, and the bearing rigs combined.
    assert sum(path.stat().st_size for path in (ROOT / "board").glob("*.xz")) < 25e6
    (overall,) = report.board.overall
    lines = (ROOT / "docs" / "results.md").read_text("utf-8").splitlines()
    for method, score in overall.ranking.scores.items():
        stated = next(line for line in lines if line.startswith(f"| `{method}` |")).split()[3]
        assert float(stated) == pytest.approx(score.estimate.mean, abs=0.005)
    assert len(overall.entries) >= 15
