"""Ordinary tables as people save them. A file and its DataFrame must be understood alike."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import neotag
from neotag import DescriptionProblem, InputError, NeotagWarning
from neotag.data.edges import as_edge_list
from neotag.data.table import as_table
from neotag.inputs.table_source import read_table_source
from neotag.problems.clusters import as_clusters
from neotag.problems.conditions import table_tags
from neotag.problems.encoding import table_vectors
from neotag.problems.tags import as_tag_table
from neotag.problems.vectors import as_vectors
from neotag.results import result_from_dict
from tests.io.files import noted, refusal, write

ROWS = 24
SPEND = [round(20 + 7 * (at % 2) + at % 5 / 10, 1) for at in range(ROWS)]
GROUPS = ["low", "high"] * (ROWS // 2)


def cycled(*cells):
    return [cells[at % len(cells)] for at in range(ROWS)]


def saved(folder, columns, sep=","):
    pd.DataFrame(columns).to_csv(path := folder / "t.csv", index=False, sep=sep)
    return path


def read(path, **options):
    return read_table_source(path, **options).table


def assert_same_problem(table, frame):
    assert np.array_equal(table_vectors(table).values, table_vectors(frame).values)
    problems = [DescriptionProblem.from_table(each, GROUPS) for each in (table, frame)]
    assert problems[0].input_hash == problems[1].input_hash


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (("$1,234.50", "$980", "-$12.00", "($3.10)"), [1234.5, 980, -12, -3.1]),
        (("12.5%", "3%", "0"), [12.5, 3, 0]),
        (("1 234,5", "12\u00a0000", "7,25"), [1234.5, 12000, 7.25]),
        (("1,927,800", "643,400", "12"), [1927800, 643400, 12]),
        (("1.234,50 €", "9,99 €"), [1234.5, 9.99]),
        (("3.5", "-", "4", "N/A", "\u22122"), [3.5, np.nan, 4, np.nan, -2]),
        (("70 kg", "81.5 kg", "66"), [70, 81.5, 66]),
        (("1e-3", "2E5", "+4"), [0.001, 200000, 4]),
    ],
)
def test_numbers_as_people_write_them(tmp_path, cells, numbers):
    path = saved(tmp_path, {"spend": SPEND, "x": cycled(*cells)})
    assert read(path).features["x"] == pytest.approx(cycled(*numbers), nan_ok=True)
    assert_same_problem(read(path), pd.read_csv(path))
    assert_same_problem(read(path), neotag.read_table(path))


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("ID#", range(1001, 1001 + ROWS), "id"),
        ("customer_id", [1001, *range(1001, 1000 + ROWS)], "ignored"),
        ("ticket", range(500, 500 + ROWS), "ignored"),
        ("shop_id", cycled(3, 17, 40), "category"),
        ("joined", cycled("2020-01-26", "2020-02-03", "2021-11-30"), "date"),
        ("seen", cycled("26/01/2020 14:05", "3 Feb 2020", "Nov 30, 2021"), "date"),
        ("member", cycled(1, 0, 0), "flag"),
        ("member", cycled("TRUE", "FALSE", ""), "flag"),
        ("member", cycled("Yes", "no", "yes"), "flag"),
        ("bus", cycled("bus", "", ""), "flag"),
        ("sex", cycled("F", "M", "M"), "category"),
        ("release", cycled("2.1", "2.10", "beta"), "category"),
        ("remark", [f"call back on day {at}" for at in range(ROWS)], "text"),
        ("target", cycled(0, 1, 2), "cluster"),
        ("site", cycled("here"), "ignored"),
    ],
)
def test_a_file_and_its_dataframes_get_the_same_roles(tmp_path, name, cells, role):
    path = saved(tmp_path, {"spend": SPEND, name: cells})
    frame = pd.read_csv(path)
    frame.to_parquet(tmp_path / "t.parquet")
    assert read(path).roles == neotag.column_roles(frame) == {"spend": "number", name: role}
    for other in (frame, neotag.read_table(path), read(tmp_path / "t.parquet")):
        assert_same_problem(read(path), other)


def test_columns_under_blank_header_cells_are_kept(tmp_path):
    rows = [
        f"r{at},{spend},{'bus' if at % 2 else ''},,{'boat' if at > 280 else ''}"
        for at, spend in enumerate(SPEND * 12)
    ]
    path = write(tmp_path, "t.csv", "\n".join(["id,spend,,,", *rows]))
    roles = {"id": "id", "spend": "number", "column 3": "flag", "column 4": "flag"}
    assert read(path).roles == neotag.column_roles(pd.read_csv(path)) == roles
    assert read(path, roles={"column 4": "ignored"}).features.keys() == {"spend", "column 3"}
    assert len(np.unique(table_vectors(read(path)).values[:, 1])) == 2


def test_a_surveys_second_row_of_headings_is_no_item(tmp_path):
    rows = [
        f"{5000 + at},{answer},{'Car' if at % 3 else ''}" for at, answer in enumerate(cycled("Yes", "No"))
    ]
    path = write(tmp_path, "t.csv", "\n".join(["RespondentID,Like it?,", ",Response,Car", *rows]))
    assert read(path).roles == {"RespondentID": "id", "Like it?": "flag", "Car": "flag"}
    assert read(path).items[:2] == ("5000", "5001")
    assert_same_problem(read(path), pd.read_csv(path))


def test_a_files_other_columns_settle_the_decimal_mark(tmp_path):
    path = saved(tmp_path, {"mass": cycled("3,83", "9,86"), "income": cycled("1.229", "5.432")}, sep=";")
    assert read(path).features["income"][:2].tolist() == [1229, 5432]
    assert noted(read(path), "'1.229' is read as 1229")
    assert neotag.read_vectors(path).values[0].tolist() == [3.83, 1229]
    path = saved(tmp_path, {"n": cycled(1, 2), "income": cycled("1,229", "5,432")})
    assert "may mark decimals or thousands" in refusal(neotag.read_table, path)
    assert read(path, decimal=".").features["income"][0] == 1229


def test_na_is_a_region_among_codes_unless_numbers_use_it_for_a_gap(tmp_path):
    regions = cycled("NA", "EU", "APAC")
    assert "region = NA" in table_tags(read(saved(tmp_path, {"x": SPEND, "region": regions}))).tags
    from_r = read(saved(tmp_path, {"x": ["NA", *SPEND[1:]], "region": regions}))
    assert from_r.features["region"].names == ("APAC", "EU")
    path = saved(tmp_path, {"x": SPEND, "region": cycled("NA", "Europe", "Asia")})
    assert noted(read(path), "'NA', read as missing")
    assert "NA" in read(path, roles={"region": "category"}).features["region"].names


def test_a_flag_of_0_and_1_is_tested_for_equality():
    assert table_tags({"member": [0, 1, 1]}).tags == ("member = 0", "member = 1")


def test_32_bit_numbers_meet_their_printed_thresholds(tmp_path):
    frame = pd.DataFrame({"dose": np.float32(cycled(0.1, 0.2))})
    frame.to_parquet(path := tmp_path / "t.parquet")
    for table in (frame, read(path)):
        assert [tags[0] for tags in table_tags(table).to_dict().values()] == cycled(
            "dose <= 0.1", "dose > 0.1"
        )


@pytest.mark.parametrize("name", ["id", None])
def test_parquet_keeps_a_range_index(tmp_path, name):
    pd.DataFrame({"x": [0.5, 1.5, 7.0]}, pd.RangeIndex(3, 9, 2, name=name)).to_parquet(
        path := tmp_path / "t.parquet"
    )
    assert read(path).items == neotag.read_vectors(path).ids == ("3", "5", "7")


def test_parquets_binary_strings_are_text(tmp_path):
    parquet.write_table(pa.table({"source": [b"ann"], "target": ["zoë".encode()]}), tmp_path / "e.parquet")
    assert neotag.read_graph(tmp_path / "e.parquet").ids == ("ann", "zoë")


def test_gephis_label_is_a_name_and_no_tag(tmp_path):
    path = write(tmp_path, "n.csv", "Id,Label,zone\n1,Town 1,n\n2,Town 2,n\n3,Town 3,s\n")
    assert neotag.read_tags(path).tags == as_tag_table(pd.read_csv(path)).tags == ("zone=n", "zone=s")


def test_the_ids_of_gremlins_edges_are_not_those_of_its_nodes(cli, tmp_path):
    edges = write(tmp_path, "g.csv", "~id,~from,~to,~label\n100,1,2,route\n101,3,4,route\n102,2,3,route\n")
    nodes = write(tmp_path, "n.csv", "~id,zone\n1,n\n2,n\n3,s\n4,s\n")
    found = cli("explain", "--graph", edges, "--table", nodes, "-k", 2, "--method", "spectral", "--json").json
    assert sorted(found["clustering"]["clusters"]) == [["1", "2"], ["3", "4"]]


def test_a_frame_of_edges_is_no_table_of_numbers():
    ends = {"src": [0, 1, 2], "dst": [1, 2, 0]}
    assert list(as_edge_list(pd.DataFrame(ends))) == ["source", "target"]
    assert as_edge_list(pd.DataFrame({"head": [1.5, 2.5], "tail": [7.5, 8.5]})) is None


@pytest.mark.parametrize(
    "text",
    [
        "ID#,x,y\n7,0.5,1\n9,1.5,2\n",
        ",name,x,class\n0,a,0.5,p\n1,b,1.5,p\n2,c,2.5,q\n",
        "x,who,y\n0.5,ann,1\n1.5,bob,2\n",
        "customer_id,x\n7,0.5\n7,1.5\n8,2.5\n",
    ],
)
def test_vectors_from_a_file_and_from_its_dataframe(tmp_path, text):
    path = write(tmp_path, "v.csv", text)
    from_file, from_frame = neotag.read_vectors(path), as_vectors(pd.read_csv(path))
    assert from_file.features == from_frame.features
    assert set(from_file.features) <= {"x", "y"}
    assert from_file.ids == tuple(map(str, from_frame.ids))
    assert from_file.truth == from_frame.truth


@pytest.mark.parametrize(
    "text",
    [
        "item,tag\na,x\na,y\nb,x\n",
        "tag,who,count\nx,a,1\ny,a,0\ny,b,2\n",
        ",user,word\n0,a,x\n1,b,y\n",
        "who,jazz,name,folk\na,1,0,1\nb,0,1,1\nc,0,1,0\n",
        "id,cap,smell\na,red,foul\nb,red,N/A\nc,grey,foul\nd,grey,foul\n",
    ],
)
def test_tags_from_a_file_and_from_its_dataframe(tmp_path, text):
    path = write(tmp_path, "t.csv", text)
    assert neotag.read_tags(path).to_dict() == as_tag_table(pd.read_csv(path)).to_dict()


@pytest.mark.parametrize(
    "text", ["cluster,item\nx,a\ny,b\n", ",who,group\n0,a,x\n1,b,y\n", "who,x,y\na,1,0\nb,0,1\n"]
)
def test_clusters_from_a_file_and_from_its_dataframe(tmp_path, text):
    path = write(tmp_path, "c.csv", text)
    assert (
        neotag.read_clusters(path, header=True)
        == as_clusters(pd.read_csv(path))
        == {"x": ("a",), "y": ("b",)}
    )


def test_the_user_sees_the_roles_and_overrules_them(cli, tmp_path):
    path = saved(tmp_path, {"zip": cycled(10115, 80331), "week": range(ROWS), "kind": GROUPS})
    data = ("describe", "--table", path, "--cluster-column", "kind")
    assert "  numbers: 'zip'\n  clusters or classes: 'kind'\n  left out: 'week'" in cli(*data).err
    assert "--number week keeps it" in cli(*data).err
    columns = cli(*data, "--category", "zip", "--number", "week", "--json").json["columns"]
    assert [column["role"] for column in columns.values()] == ["category", "number", "cluster"]
    assert "There is no column 'zap'" in cli(*data, "--number", "zap").err
    assert "two roles" in cli(*data, "--number", "kind").err


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"x": "numeric"}, "must be one of id, number"),
        ({"kind": "number"}, "has no numbers, but 'high', 'low'"),
        ({"kind": "id"}, "repeats 'high', 'low'"),
        ({"x": "flag"}, "A flag has two values"),
        (["x"], "takes a dict"),
    ],
)
def test_roles_that_cannot_hold_are_refused(roles, message):
    with pytest.raises(InputError, match=message):
        as_table({"x": SPEND, "kind": GROUPS}, roles)


def test_a_frame_remembers_the_roles_that_it_was_read_with(tmp_path):
    path = saved(tmp_path, {"zip": cycled(10115, 80331), "week": range(ROWS)})
    roles = {"zip": "category", "week": "number"}
    frame = neotag.read_table(path, roles=roles)
    assert neotag.column_roles(frame.head(20)) == roles
    assert neotag.column_roles(frame, {"zip": "number"})["zip"] == "number"


def test_a_column_that_is_lost_is_named_with_the_cause():
    names = [f"p{at}" for at in range(ROWS)]
    assert noted(as_table({"id": ["p1", *names[1:]], "x": SPEND}), "'id' repeats 'p1', so it is left out")
    sizes = ["<1", ">900", "n.d.", "2-3", "ca. 7", *range(100, 157, 3)]
    assert noted(as_table({"x": SPEND, "size": sizes}), "among its numbers, so it is left out; --number size")


@pytest.mark.parametrize("units", [",kg,cm", ",-,-", "code,kg,cm"])
def test_a_row_of_units_is_no_item(tmp_path, units):
    rows = [f"p{at},{spend},{at % 7}" for at, spend in enumerate(SPEND)]
    table = read(write(tmp_path, "t.csv", "\n".join(["id,mass,length", units, *rows])))
    assert (table.items[0], table.features["mass"].tolist()) == ("p0", SPEND)


def test_rules_that_took_a_flag_for_a_number_still_verify():
    table = {"member": cycled(0, 1), "x": cycled(1.5, 2.5, 7)}
    earlier = neotag.describe(
        DescriptionProblem.from_table(table, GROUPS, roles={"member": "number"})
    ).to_dict()
    del earlier["columns"]
    assert "member > 0" in earlier["conditions"]
    assert neotag.verify(DescriptionProblem.from_table(table, GROUPS), result_from_dict(earlier)).rules


def described(cells):
    """Rules for the values of one column, as saved."""
    problem = DescriptionProblem.from_table({"x": cycled(*cells)}, cycled(*"abc"[: len(cells)]))
    return json.loads(json.dumps(neotag.describe(problem, neotag.Distinctive(1, 1)).to_dict()))


@pytest.mark.parametrize("by_a_release", [False, True])
@pytest.mark.parametrize(
    ("cells", "new"),
    [
        (("2.10", "2.1", "beta"), ("2.10", "2.1")),
        ((True, False), ("TRUE", "FALSE")),
        (("007", "7"), ("007", "7")),
    ],
)
def test_new_rows_are_read_by_the_saved_roles(cli, tmp_path, cells, new, by_a_release):
    result = described(cells)
    if by_a_release:
        del result["columns"]
    Path(tmp_path / "r.json").write_text(json.dumps(result))
    table = write(tmp_path, "new.csv", "id,x\np,{}\nq,{}\n".format(*new))
    found = cli("apply", tmp_path / "r.json", "--table", table, "--json").json["clusters"]
    assert (found["a"], found["b"]) == (["p"], ["q"])


def test_what_was_never_seen_is_named():
    found = result_from_dict(described(("free", "pro")))
    with pytest.warns(
        NeotagWarning, match="'Free', 'trial' in 2 rows, never seen before; it had 'free', 'pro'"
    ):
        assert found.predict({"x": ["free", "Free", "trial"]})["a"].tolist() == [True, False, False]
    with pytest.raises(InputError, match=r"was in '\$', and is now in '€'"):
        result_from_dict(described(("$5", "$9"))).predict({"x": ["5 €"]})
    with pytest.raises(InputError, match=r"may be any of '2\.1', '2\.10'"):
        result_from_dict(described(("2.10", "2.1", "beta"))).predict({"x": [2.1]})
