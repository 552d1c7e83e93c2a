"""``--table``: one file of numbers and categories, as the tags, the points, or both."""

import pytest

BIRDS = """id,kind,mass,island,ringed
a,1,3.1,Dream,yes
b,1,3.4,Dream,no
c,1,3.3,,yes
d,2,5.9,Biscoe,no
e,2,6.2,Biscoe,yes
f,2,NA,Biscoe,no
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "birds.csv").write_text(BIRDS)
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\na,c\nc,d\nd,e\ne,f\nd,f\n")
    (tmp_path / "kinds.csv").write_text("id,kind\na,x\nb,x\nc,x\nd,y\ne,y\nf,y\n")


@pytest.mark.parametrize(("more", "names"), [("", ["1", "2"]), ("--clusters kinds.csv", ["x", "y"])])
def test_the_column_of_clusters_gives_no_conditions(cli, more, names):
    data = f"--table birds.csv --cluster-column kind {more}".split()
    found = cli("describe", *data, "-o", "found.json", "--json").json
    assert list(found["descriptors"]) == names
    assert not any("kind" in tag for tags in found["descriptors"].values() for tag in tags)
    assert "clusters or classes: 'kind'" in cli("describe", *data).err
    assert cli("verify", "found.json", *data).code == 0
    assert cli("export", *data, "-o", "model.lp").code == 0


@pytest.mark.parametrize("graph", ["", "--graph edges.csv"])
def test_a_table_is_clustered_unless_a_graph_is(cli, graph):
    data = f"--table birds.csv --ignore-column kind {graph}".split()
    found = cli(
        "explain",
        *data,
        "-k",
        2,
        "--method",
        "spectral" if graph else "iterative",
        "-o",
        "found.json",
        "--json",
    ).json
    assert sorted(map(sorted, found["clustering"]["clusters"])) == [list("abc"), list("def")]
    assert any("Scaled 1 column" in note for note in found["notes"]) == (not graph)
    assert cli("verify", "found.json", *data).code == 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("describe --table birds.csv --cluster-column species", "no column 'species'"),
        ("describe --table birds.csv --tags kinds.csv --clusters kinds.csv", "--table nothing to do"),
        ("cluster --table birds.csv --graph edges.csv -k 2", "--table nothing to do"),
    ],
)
def test_refusals(cli, command, message):
    outcome = cli(*command.split())
    assert outcome.code == 2
    assert message in outcome.err
