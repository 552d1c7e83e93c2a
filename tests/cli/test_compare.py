import pandas as pd
import pytest


@pytest.fixture
def graph(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\nc,a\nc,d\nd,e\ne,f\nf,d\n")
    return ("--graph", tmp_path / "edges.csv", "-k", 2)


@pytest.fixture
def tags(tmp_path):
    (tmp_path / "tags.csv").write_text("item,tag,cluster\na,x,1\nb,y,1\nc,x,2\nd,w,2\ne,w,2\n")
    return ("--tags", tmp_path / "tags.csv", "--cluster-column", "cluster")


def test_methods_are_printed_and_saved(cli, graph, tmp_path):
    done = cli(
        "compare", *graph, "--method", "sdp,LowRank", "--method", "iterative", "-o", tmp_path / "t.csv"
    )
    assert done.code == 0
    assert done.out.count(f"{-12 / 7:.6f}") >= 3
    saved = pd.read_csv(tmp_path / "t.csv")
    assert saved["method"].tolist() == ["sdp", "lowrank", "iterative"]
    assert saved["refined"].tolist() == pytest.approx([-12 / 7] * 3)


@pytest.mark.parametrize(
    ("format", "start"), [("csv", "method,"), ("markdown", "| method"), ("latex", "\\begin")]
)
def test_stdout_holds_only_the_table(cli, graph, format, start):
    done = cli("compare", *graph, "--method", "iterative,louvain", "--format", format, "-v")
    assert done.out.startswith(start)
    assert "Note" in done.err
    assert "Note" not in done.out


def test_each_flag_goes_to_the_formulations_that_take_it(cli, tags):
    names = "basic,cover-or-forget,budgeted"
    rows = cli("compare", *tags, "--formulation", names, "--forget", 1, "--budget", 3, "--json").json["rows"]
    assert [(row["formulation"], row["objective"]) for row in rows] == [
        ("basic", None),
        ("cover-or-forget forget=1", 2),
        ("budgeted budget=3", 1),
    ]


def test_only_infeasible_rows_exit_with_3(cli, tags):
    assert cli("compare", *tags, "--formulation", "basic").code == 3


def test_bad_flags_are_named(cli, graph, tags, tmp_path):
    for flags, message in [
        ((), "--graph"),
        ((*graph, *tags), "choose one"),
        ((*graph, "--solver", "highs"), "--solver"),
        ((*graph, "-o", tmp_path / "t.pdf"), ".tex"),
        ((*graph, "--time-limit", 0), "time limit"),
        ((*tags, "--formulation", "basic,min-forget", "--forget", 1), "--forget"),
    ]:
        done = cli("compare", *flags)
        assert (done.code, done.out) == (2, "")
        assert message in done.err


def test_files_of_other_programs_become_rows(cli, graph, tmp_path):
    (tmp_path / "leiden.tsv").write_text("a\t0\nb\t0\nc\t0\nd\t1\ne\t1\nf\t1\n")
    modules = [f'{1 + at // 2}:{1 + at % 2} 0.1 "{node}" {at}' for at, node in enumerate("abcdef")]
    (tmp_path / "infomap.tree").write_text("\n".join(modules))
    files = ("--clusters", tmp_path / "leiden.tsv", "--clusters", tmp_path / "infomap.tree")
    _, leiden, infomap = cli("compare", *graph, "--method", "iterative", *files, "--json").json["rows"]
    assert (leiden["method"], leiden["agreement"]) == ("leiden.tsv", 1)
    assert leiden["refined"] == pytest.approx(-12 / 7)
    assert (infomap["k"], infomap["refined"]) == (3, None)
