import csv
import io
import re
from html import unescape

import pytest
from boards import AWKWARD, edit, with_header
from markdown_it import MarkdownIt

import rigbench
from rigbench.cli.main import main
from rigbench.contracts.document import Document, Section, Table
from rigbench.leaderboard.terminal import print_document, print_table

NAMES = [*AWKWARD, r"a|b *c* [d](e) \input{f} $g$ &amp; ~h^ `i`", "@SUM(1)", "-2--3"]


def named(here, name):
    edit(here / "alice", "guess", lambda row: with_header(row, variant=name))
    return rigbench.report("alice", out=None)


def test_differences_are_from_the_baseline(here, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(["report", "alice", "--table", "csv", "--metric", "accuracy", "--baseline", "guess"])
    best, baseline = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert stopped.value.code == 0
    assert (baseline["method"], baseline["score"], baseline["difference"]) == ("guess", "0.25", "")
    assert float(best["difference"]) == pytest.approx(float(best["score"]) - 0.25)
    assert 0 < float(best["difference_low"]) < float(best["difference"]) < float(best["difference_high"])
    assert not (here / "report").exists()


@pytest.mark.parametrize(("baseline", "word", "method"), [(None, "best", "centroid"), ("guess", "baseline", "guess")])
def test_the_terminal_and_the_page_have_one_word_for_the_row_that_others_are_compared_with(
    here, capsys, baseline, word, method
):
    print_table(rigbench.report("alice", baseline=baseline, out="page").records)
    (line,) = [line for line in capsys.readouterr().out.splitlines() if line.rstrip().endswith(f"({word})")]
    assert method in line
    assert f"<small>{word}</small>" in (here / "page" / "index.html").read_text("utf-8")


def test_a_loss_ranks_its_lowest_first(here):
    # Always naming the first class, a fault, calls every healthy run faulty.
    records = rigbench.report("alice", metric="false_alarms", out=None).records
    assert (records[-1]["name"], records[-1]["score"]) == ("guess", 1)


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_text_in_csv(here, name):
    cell = list(csv.DictReader(io.StringIO(named(here, name).text("csv"))))[1]["method"]
    assert cell == ("'" + name if name[0] in "=@-" else name)


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_text_in_markdown(here, name):
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(named(here, name).text("markdown"))
    assert name in map(unescape, re.findall(r"<td>([^<]*)</td>", html))


@pytest.mark.parametrize(
    ("name", "escaped"),
    [
        ("</script><b>x", r"\textless{}/script\textgreater{}\textless{}b\textgreater{}x"),
        ("=1+1", "=1+1"),
        ("50%_a", r"50\%\_a"),
        ("\\input{a}&$\n#--", r"\textbackslash{}input\{a\}\&\$ \#-{}-"),
    ],
)
def test_a_name_stays_text_in_latex(here, name, escaped):
    assert f"\n2 & {escaped} & 0.100 (" in named(here, name).text("latex")


@pytest.mark.parametrize("form", ["latex", "markdown", "csv"])
def test_simulated_rows_are_called_simulated(here, form):
    for method in ("guess", "centroid"):
        edit(here / "alice", method, lambda row: with_header(row, simulated=True))
    assert "simulated" in rigbench.report("alice", out=None).text(form)


def test_the_terminal_marks_leaks_and_gives_reasons_within_80_columns(workshop, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    print_table(rigbench.report(workshop / "wide", out=None).records)
    out = capsys.readouterr().out
    assert "rig | window-mixed | mixed [leaky]" in out
    assert "skipped unfit: It cannot learn </script><b>x." in out
    assert re.search(r"1=\s+centroid:sharpness=2.0 ", out)
    assert max(map(len, out.splitlines())) <= 80


def test_the_terminal_interprets_no_markup_or_escape_code(capsys):
    print_document(Document("T", [Section("S", [Table("", ["[/b]"], [["[red]:smile:\x1b[2J"]])])]))
    assert "[red]:smile:?[2J" in capsys.readouterr().out
