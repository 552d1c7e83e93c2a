"""The file options, through the commands that take them."""

import numpy as np
import pytest

import neotag
from tests.io.files import write

EDGES = "007,7\n7,NA\nNA,007\n=1+1,#b\n#b,c\nc,=1+1\nNA,c\n"
TAGS = "item,tag\n007,jazz\n7,jazz\nNA,jazz\n=1+1,folk\n#b,folk\nc,folk\nc,rare\n"
SIDES = [["007", "7", "NA"], ["=1+1", "#b", "c"]]
POINTS = "x,who,y\n0,11,0\n0,12,1\n9,13,9\n9,14,8\n"
QUICK = ("-k", 2, "--method", "iterative", "--json")


@pytest.fixture
def file(tmp_path):
    return lambda name, text: write(tmp_path, name, text)


@pytest.mark.parametrize("suffix", [".json", ".csv", ".xlsx"])
def test_a_saved_cover_is_described(cli, file, tmp_path, suffix):
    saved = tmp_path / f"cover{suffix}"
    clusters = cli("cluster", "--graph", file("edges.csv", EDGES), *QUICK, "-o", saved).json["clusters"]
    assert sorted(clusters) == SIDES
    described = cli("describe", "--tags", file("tags.csv", TAGS), "--clusters", saved, "--json").json
    assert described["descriptors"][str(clusters.index(SIDES[0]))] == ["jazz"]
    assert (described["objective"], described["notes"]) == (0, [])


def test_the_output_path_is_checked_before_anything_is_read(cli, tmp_path):
    for output, cause in (("a.txt", "must end in"), ("absent/a.json", "does not exist")):
        run = cli("cluster", "--graph", tmp_path / "absent.csv", *QUICK, "-o", tmp_path / output)
        assert run.code == 2
        assert cause in run.err


def test_one_id_column_serves_the_files_that_have_it(cli, file):
    files = (
        "--vectors",
        file("points.csv", POINTS),
        "--tags",
        file("t.csv", "item,tag\n11,a\n12,a\n13,b\n14,b\n"),
    )
    result = cli("explain", *files, *QUICK, "--id-column", "who").json
    assert sorted(result["clustering"]["clusters"]) == [["11", "12"], ["13", "14"]]
    assert sorted(result["description"]["descriptors"].values()) == [["a"], ["b"]]
    assert "No input file has a column 'whom'" in cli("explain", *files, *QUICK, "--id-column", "whom").err
    assert "No id is in both" in cli("explain", *files, *QUICK).err


def test_header_and_delimiter_yield_to_what_another_file_shows(cli, file):
    graph = file("edges.txt", EDGES.replace(",", ":"))
    run = cli(
        "explain", "--graph", graph, "--tags", file("t.csv", TAGS), *QUICK, "--delimiter", ":", "--no-header"
    )
    assert sorted(run.json["description"]["descriptors"].values()) == [["folk"], ["jazz"]]


def test_options_can_be_kept_to_one_file(cli, file):
    graph = file("edges.csv", EDGES.replace("c", "ç").encode("cp1252"))
    tags = file("tags.csv", TAGS.replace("c", "ç"))
    run = cli("explain", "--graph", graph, "--tags", tags, *QUICK, "--encoding", "cp1252", "--only-in", graph)
    assert run.json["objective"] == 0


def test_truth_weights_and_a_kernel_matrix(cli, file):
    points = ("--vectors", file("points.csv", POINTS), "--id-column", "who")
    truth, weights = file("truth.txt", "11 12\n13 14 15\n"), file("w.csv", "14,1\n13,1\n12,3\n11,1\n")
    result = cli("cluster", *points, *QUICK, "--truth", truth, "--weights", weights).json
    assert result["objective"] == pytest.approx(0.75 + 0.5)
    assert "In the truth but not in the data: 1 item ('15')." in result["notes"]
    assert cli("cluster", *points, *QUICK, "--truth", file("far.txt", "1 2 3\n4 5\n")).code == 2

    rows = np.array([[0, 0], [0, 1], [9, 9], [9, 8]])
    lines = [
        ",a,b,c,d",
        *(",".join(map(str, [name, *row])) for name, row in zip("abcd", rows @ rows.T, strict=True)),
    ]
    result = cli("cluster", "--kernel-matrix", file("kernel.csv", "\n".join(lines)), *QUICK).json
    assert (sorted(result["clusters"]), result["objective"]) == ([["a", "b"], ["c", "d"]], pytest.approx(1))


def test_mulans_xml_supplies_the_truth(cli, file):
    header = "@relation r\n@attribute x real\n@attribute low {0,1}\n@attribute high {0,1}\n@data\n"
    arff = file("points.arff", header + "0,1,0\n1,1,0\n8,0,1\n9,0,1\n")
    xml = file("labels.xml", '<labels><label name="low"/><label name="high"/></labels>')
    for flag in ("--truth", "--label-xml"):
        result = cli("cluster", "--vectors", arff, flag, xml, *QUICK).json
        assert result["objective"] == pytest.approx(1)
        assert {
            value for name, value in result["metrics"].items() if "f1" in name and "control" not in name
        } == {1}


def test_top_tags_and_periods(cli, file, tmp_path):
    rows = "a,Jan,snow\nb,Jan,snow\nc,Jan,tax\na,Feb,rain\nb,Feb,rain\nb,Feb,snow\nc,Feb,vote\n"
    tags = ("describe", "--tags", file("tags.csv", "user,month,hashtag\n" + rows), "--period-column", "month")
    assert cli(*tags, "--json").json["descriptors"] == {"Jan": ["snow", "tax"], "Feb": ["rain", "vote"]}
    assert cli(*tags, "--top-tags", 2, "--json").json["forgotten"] == {"Jan": ["c"], "Feb": ["c"]}
    community = (
        "--clusters",
        file("clusters.csv", "item,cluster\na,us\nb,us\nc,them\n"),
        "--community",
        "us",
    )
    assert cli(*tags, *community, "-o", tmp_path / "a.json").code == 0
    assert neotag.load(tmp_path / "a.json").descriptors == {"Jan": ("snow",), "Feb": ("rain",)}
    assert cli("verify", tmp_path / "a.json", *tags[1:], *community).code == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("cluster -k 2", "exactly one of"),
        ("cluster -k 2 --graph a --vectors b", "exactly one of"),
        ("cluster -k 2 --graph a --weights b", "--weights does not apply"),
        ("cluster -k 2 --vectors a --unweighted", "--unweighted applies only"),
        ("describe --clusters a", "--tags"),
        ("describe --tags a", "--clusters FILE or --cluster-column"),
        ("describe --tags a --clusters b --community c", "--period-column"),
    ],
)
def test_options_that_do_not_fit(cli, arguments, cause):
    run = cli(*arguments.split())
    assert (run.code, run.out) == (2, "")
    assert cause in run.err
