import tracemalloc

import pandas as pd
import pytest

from neotag import DescriptionProblem, read_clusters, read_tags
from neotag.io import delimited
from tests.io.files import noted, refusal, write

TAGS = {"007": ("art", "jazz"), "7": ("jazz",), "NA": ()}
FORMS = [
    ("a.csv", "item,tag\n007,jazz\n007,art\n007,art\n7,jazz\nNA,\n"),
    ("a.csv", "007,jazz\n007,art\n7,jazz\nNA,\n"),
    ("a.csv", "Hashtag,when,User ID\njazz,x,007\nart,y,007\njazz,z,7\n,,NA\n"),
    ("a.csv", "item,tag,count\n007,jazz,2\n007,art,1\n7,jazz,1\n7,art,0\nNA,art,0\n"),
    ("a.csv", ",person,hobby\n0,007,jazz\n1,007,art\n2,7,jazz\n3,NA,\n"),
    ("a.csv", "id,jazz,art\n007,1,1\n7,1,0\nNA,0,0\n"),
    ("a.csv", ",jazz,art\n007,12,0.5\n7,1.0,0.0\nNA,0,0\n"),
    ("a.csv", "who,jazz,art\n007,TRUE,True\n7,yes,FALSE\nNA,false,no\n"),
    ("a.csv", "id,jazz,art\n007,x,x\n7,x,\nNA,,\n"),
    ("a.csv", "id,tags\n007,jazz; art\n7,jazz\nNA,\n"),
    ("a.csv", 'id,tags\n007,"jazz, art"\n7,jazz\nNA,\n'),
    ("a.csv", "id;tags\n007;jazz,art\n7;jazz\nNA;\n"),
    ("a.csv", "movieId,title,genres\n007,A,jazz|art\n7,B,jazz\nNA,C,\n"),
    ("a.csv", "id,tags\n007,\"['jazz', 'art']\"\n7,['jazz']\nNA,[]\n"),
    ("a.csv", "id,tag1,tag2\n007,jazz,art\n7,jazz,\nNA,,\n"),
    ("a.txt", "007 jazz art\n7 jazz\nNA\n"),
    ("a.json", '{"007": ["jazz", "art"], "7": "jazz", "NA": null}'),
    ("a.json", '\ufeff{"007": {"jazz": 2, "art": 1}, "7": {"jazz": true, "art": 0}, "NA": {}}'),
    ("a.json", '[{"id": "007", "tags": ["jazz", "art"]}, {"id": 7, "tags": ["jazz"]}, {"id": "NA"}]'),
]


@pytest.mark.parametrize(("name", "text"), FORMS)
def test_every_form_gives_the_same_problem(tmp_path, name, text):
    table = read_tags(write(tmp_path, name, text))
    assert table.to_dict() == TAGS
    clusters = {"all": list(TAGS)}
    expected = DescriptionProblem.from_tags(TAGS, clusters).input_hash
    assert DescriptionProblem.from_tags(table, clusters).input_hash == expected


def test_labels_keep_their_spelling(tmp_path):
    path = write(tmp_path, "a.csv", "item,tag,count\n1,#a,1\n1, 007 ,2\n2,007,1\n2,7,1\n2,#a,0\n")
    assert read_tags(path).to_dict() == {"1": ("007", "#a"), "2": ("007", "7")}


def test_json_numbers_keep_their_spelling(tmp_path):
    path = write(tmp_path, "a.json", '{"a": [9007199254740993, 1.10, 1e3]}')
    assert set(read_tags(path).tags) == {"9007199254740993", "1.10", "1e3"}


def test_when_a_cell_is_a_list(tmp_path):
    def read(text, **options):
        return read_tags(write(tmp_path, "a.csv", text), **options).tags

    assert read('item,tag\na,"Paris, Texas"\nb,Rome\n') == ("Paris, Texas", "Rome")
    assert read("item,tag\na,R&B;soul\na,pop\n") == ("R&B;soul", "pop")
    assert read("item,tag\na,x;y\nb,p|q\n") == ("p|q", "x;y")
    assert read("item,tag\na,x;y\nb,y;z\n") == ("x", "y", "z")
    assert read("#x,#y,id\n1,0,a\n0,1,b\n") == ("#x", "#y")
    assert read("item,tags\na,#x #y\nb,#x\n") == ("#x", "#y")
    text = "item,tags\na,new york\nb,york\n"
    assert "--list-separator" in refusal(read_tags, write(tmp_path, "a.csv", text))
    assert read(text, list_separator="space") == ("new", "york")
    assert read(text, list_separator="none") == ("new york", "york")


def test_tags_of_a_wide_table_may_have_any_name(tmp_path):
    path = write(tmp_path, "a.csv", "who,user,topic,Topic,name\na,1,0,3,0\nb,0,2,0,1\n")
    assert read_tags(path).to_dict() == {"a": ("Topic", "user"), "b": ("name", "topic")}


def test_a_cluster_column(tmp_path):
    path = write(tmp_path, "a.csv", "E,10,20,C\n5,1,0,C2\n6,0,1,C1\n5,1,0,C1\n8,1,1,\n")
    table = read_tags(path, id_column="E", cluster_column="c")
    assert table.to_dict() == {"5": ("10",), "6": ("20",), "8": ("10", "20")}
    assert table.clusters == {"C1": ("6", "5"), "C2": ("5",)}
    assert "'C' holds text" in refusal(read_tags, path, id_column="E")
    assert "no column 'K'; the columns are 'E'" in refusal(read_tags, path, id_column="E", cluster_column="K")
    path = write(tmp_path, "a.csv", "item,tag,side\na,x,0\na,y,0\nb,y,1\n")
    assert read_tags(path, cluster_column="side").clusters == {"0": ("a",), "1": ("b",)}
    assert noted(read_tags(path), "Ignored 1 column: 'side'")


@pytest.mark.parametrize(
    "text",
    [
        "item,month,tag\na,Jan,x\na,Feb,y\nb,Jan,x\nb,Jan,y\n",
        "month,item,tags\nJan,a,x\nFeb,a,y\nJan,b,x;y\n",
        "item,month,x,y\na,Jan,1,0\na,Feb,0,1\nb,Jan,1,1\n",
    ],
)
def test_a_period_column(tmp_path, text):
    table = read_tags(write(tmp_path, "a.csv", text), period_column="month")
    assert (table.items, table.periods) == (("a", "b", "a"), ("Jan", "Jan", "Feb"))
    assert table.incidence.toarray().tolist() == [[1, 0], [1, 1], [0, 1]]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "id,x,y\na,1,0\nb,,1\n", "row 3, column 'x' is missing"),
        ("a.csv", "id,x,y\na,1,0\nb,0,-1\n", "row 3, column 'y' is -1"),
        ("a.csv", "id,x,y\na,1,0\nb,0,what\nc,0,1\n", "row 3, column 'y' is 'what'"),
        ("a.csv", "id,x,x\na,1,0\nb,0,1\n", "column 'x' appears more than once"),
        ("a.csv", "user,film,stars\n1,50,3\n1,51,4\n", "--tag-column"),
        ("a.csv", "a,x,3\nb,x,4\n", "--tags-form"),
        ("a.csv", "item,tag\na,x\n,y\n", "row 3, column 'item' is missing"),
        ("a.csv", "item,tag\na,\n", "No item has a tag"),
        ("a.json", '{"a": ["x"], "a": ["y"]}', "'a' appears more than once"),
        ("a.json", '{"a": [["x"]]}', "where a tag should be"),
        ("a.json", '{"a": {"x": -1}}', "must not be negative"),
        ("a.json", '{"a": ["x"],}', "line 1 column"),
        ("a.json", "3", "Expected an object"),
        ("a.json", "{}", "no items"),
    ],
)
def test_faults(tmp_path, name, text, cause):
    assert cause in refusal(read_tags, write(tmp_path, name, text))


def test_a_wide_table_is_never_held_dense(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "LARGEST_BLOCK", delimited.FIRST_BLOCK)

    def peak(rows):
        lines = (f"i{row},1" + ",0" * 499 for row in range(rows))
        path = write(tmp_path, "a.csv", "\n".join(["id," + ",".join(f"t{at}" for at in range(500)), *lines]))
        tracemalloc.start()
        read_tags(path)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(1300) - peak(300) < 1000 * 500  # under a byte for each further cell


def test_flickr_agrees_with_pandas(data):
    table = read_tags(data / "flickr/flickr.csv", id_column="E", cluster_column="C")
    frame = pd.read_csv(data / "flickr/flickr.csv", dtype={"E": str}).set_index("E")
    assert table.items == tuple(frame.index)
    assert (table.incidence.toarray() == frame[list(table.tags)].to_numpy()).all()
    assert table.clusters == {name: tuple(rows.index) for name, rows in frame.groupby("C")}


@pytest.mark.parametrize(
    ("tags", "clusters", "sizes"),
    [
        ("pages/tags.json", "pages/clusters.csv", (22_470, 4_714, 4)),
        ("twitch/tags.csv", "twitch/clusters-32.csv", (7_126, 136, 32)),
        ("ego/348-tags.csv", "ego/348-circles.csv", (220, 21, 14)),
    ],
)
def test_public_tags(data, tags, clusters, sizes):
    problem = DescriptionProblem.from_tags(read_tags(data / tags), read_clusters(data / clusters))
    assert (*problem.incidence.shape, len(problem.members)) == sizes
