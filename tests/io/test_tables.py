"""However a table was saved, it gives the clean file's result or a message that names the cause."""

import gzip
import os
import re
import threading

import openpyxl
import pytest

from neotag import InputError, TooLargeError, read_clusters, read_graph, read_tags, read_vectors
from neotag.io import source
from neotag.io.table_values import read_numbers, read_rows
from tests.io.files import edges_of, noted, refusal, write

SAMPLES = {
    "graph": (
        "source,target,weight\nann,bob,1.5\nbob,007,2.25\n007,NA,3\n",
        lambda path: edges_of(read_graph(path)),
        {("ann", "bob"): 1.5, ("007", "bob"): 2.25, ("007", "NA"): 3},
    ),
    "graph of numbers": (
        "left,right\n10,20\n20,30\n30,40\n",
        lambda path: edges_of(read_graph(path)),
        {("10", "20"): 1, ("20", "30"): 1, ("30", "40"): 1},
    ),
    "vectors": (
        "id,x,y\n007,1.5,-2\n7,0.25,4\nnull,3,1e-3\n",
        lambda path: (lambda read: dict(zip(read.ids, read.values.tolist(), strict=True)))(
            read_vectors(path)
        ),
        {"007": [1.5, -2], "7": [0.25, 4], "null": [3, 0.001]},
    ),
    "plain vectors": (
        "x,y\n1.5,-2\n0.25,4\n3,0.5\n",
        lambda path: read_vectors(path).values.tolist(),
        [[1.5, -2], [0.25, 4], [3, 0.5]],
    ),
    "long tags": (
        "item,tag\n9007199254740993,#a\n9007199254740993,日本\nbob,NA\n",
        lambda path: read_tags(path).to_dict(),
        {"9007199254740993": ("#a", "日本"), "bob": ("NA",)},
    ),
    "wide tags": (
        "id,1,2\nann,1,0\nbob,0,2\ncat,0,0\n",
        lambda path: read_tags(path).to_dict(),
        {"ann": ("1",), "bob": ("2",), "cat": ()},
    ),
    "clusters": (
        "item,cluster\nann,c10\nbob,c2\nann,c2\n",
        lambda path: list(read_clusters(path).items()),
        [("c2", ("bob", "ann")), ("c10", ("ann",))],
    ),
}


def european(text):
    return text.replace(",", ";").replace(".", ",")


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


WAYS = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": lambda text: text[:-1],
    "semicolons and decimal commas": european,
    "tabs": lambda text: text.replace(",", "\t"),
    "tabs and decimal commas": lambda text: european(text).replace(";", "\t"),
    "spaces": lambda text: text.replace(",", "  "),
    "bars": lambda text: text.replace(",", "|"),
    "header case": lambda text: re.sub(r"^.*", lambda line: line[0].upper(), text),
    "stray spaces": lambda text: each_line(text, lambda line: f" {line.replace(',', ' , ')} "),
    "quotes": lambda text: each_line(text, lambda line: '"' + line.replace(",", '", "') + '" '),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n \n,,\n"),
    "empty last column": lambda text: each_line(text, lambda line: line + ","),
    "empty first column": lambda text: each_line(text, lambda line: "," + line),
    "title": lambda text: "Results of the survey\n" + text,
    "title with commas": lambda text: "Survey, spring, of, 2024, final\n\n" + text,
    "padded title": lambda text: "Survey" + "," * text.split("\n")[0].count(",") + "\n" + text,
    "export details": lambda text: "Exported by,Ann\nDate,2024-01-31\n\n" + text,
    "comments": lambda text: '# one, "two\n%\n' + text + "# the end\n",
    "Excel's sep line": lambda text: "sep=;\n" + european(text),
    "joined files": lambda text: text + text.split("\n")[0] + "\n",
    "all at once": lambda text: "\ufeffMy data, final\r\n\r\n" + european(text).replace("\n", " \r\n;\r\n"),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_clean_result(tmp_path, way):
    for name, (text, read, expected) in SAMPLES.items():
        assert read(write(tmp_path, "sample.csv", WAYS[way](text))) == expected, name


@pytest.mark.parametrize("sample", SAMPLES)
def test_gzip_and_xlsx(tmp_path, sample):
    text, read, expected = SAMPLES[sample]
    assert read(write(tmp_path, "sample.CSV.GZ", gzip.compress(text.encode()))) == expected
    book = openpyxl.Workbook()
    book.active["B1"] = "A title"
    book.active.append([])
    for line in text.splitlines():
        cells = [
            float(cell) if re.fullmatch(r"-?(0\.|[1-9])[\d.]{0,4}", cell) else cell
            for cell in line.split(",")
        ]
        book.active.append([None, *cells])
    book.save(tmp_path / "sample.xlsx")
    assert read(tmp_path / "sample.xlsx") == expected


def test_sheets_and_padded_numbers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this workbook"])
    for title, tag in (("Spring", "jazz"), ("Autumn", "folk")):
        sheet = book.create_sheet(title)
        sheet.append(["item", "tag"])
        sheet.append([7, tag])
        sheet["A2"].number_format = "000"
    book.save(path := tmp_path / "tags.xlsx")
    assert read_tags(path).to_dict() == {"007": ("jazz",)}
    assert noted(read_tags(path), "'Spring'; --sheet")
    assert read_tags(path, sheet="autumn").to_dict() == {"007": ("folk",)}
    assert "'Spring', 'Autumn'" in refusal(read_tags, path, sheet="Winter")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named_and_never_guessed(tmp_path, encoding):
    path = write(tmp_path, "tags.csv", "item,tag\nZoë,café\n".encode(encoding))
    assert "--encoding" in refusal(read_tags, path)
    assert read_tags(path, encoding=encoding).to_dict() == {"Zoë": ("café",)}
    assert "no encoding 'nope'" in refusal(read_tags, path, encoding="nope")


@pytest.mark.parametrize(
    ("text", "options", "flag", "first_row"),
    [
        ("x\ty\n1,234\t2\n5,678\t3\n", {"decimal": ","}, "--decimal", [1.234, 2]),
        ("x\ty\n1,234\t2\n5,678\t3\n", {"decimal": "."}, "--decimal", [1234, 2]),
        ("x;y\n1.234;2\n5.678;3\n", {"decimal": ","}, "--decimal", [1234, 2]),
        ("0,1,2\n4,5,7\n9,1,1\n", {"header": True}, "--no-header", [4, 5, 7]),
        ("0,1,2\n4,5,7\n9,1,1\n", {"header": False}, "--no-header", [0, 1, 2]),
        ("0\n" + "0.5\n" * 10, {"header": True}, "--header", [0.5]),
        ("x,7\n4,5\n9,1\n", {"header": True}, "--header", [4, 5]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(tmp_path, text, options, flag, first_row):
    path = write(tmp_path, "points.csv", text)
    assert flag in refusal(read_vectors, path)
    assert read_vectors(path, **options).values[0].tolist() == first_row


def test_an_ambiguous_delimiter(tmp_path):
    path = write(tmp_path, "tags.csv", "ann,a;b\nbob,b;c\n")
    assert "--delimiter" in refusal(read_tags, path)
    assert read_tags(path, delimiter=",").to_dict() == {"ann": ("a", "b"), "bob": ("b", "c")}


def test_thousands_beside_a_decimal_mark(tmp_path):
    path = write(tmp_path, "points.csv", "x;y\n1.234,5;0,5\n2.000;1\n")
    assert read_vectors(path).values.tolist() == [[1234.5, 0.5], [2000, 1]]


def test_a_decimal_mark_first_seen_far_down(tmp_path):
    path = write(tmp_path, "points.csv", "x;y\n" + "1;2\n" * 300 + "1,5;2\n")
    assert read_vectors(path).values[-1].tolist() == [1.5, 2]
    path.write_text(path.read_text() + "2.5;2\n")
    assert "row 303, column 'x'" in refusal(read_vectors, path)


@pytest.mark.parametrize("reader", [read_graph, read_vectors, read_tags, read_clusters])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "\ufeff\r\n ,,\n", "empty"),
        ("a.csv", "# nothing\n", "only comments"),
        ("a.csv", 'id,x\n1,"2\n3,4\n', "Row 2 has a stray or unclosed quote"),
        ("a.csv", "a\0b\0", "--encoding"),
        ("a.csv.gz", "not gzip", "damaged"),
        ("a.csv.gz", gzip.compress(b"1,2\n" * 99)[:-12], "damaged"),
        ("a.xlsx", "1,2\n", "not a valid .xlsx"),
        ("a.pkl", "anything", "never read"),
        ("a.xls", "anything", "save it as .xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_unusable_files(tmp_path, reader, name, content, cause):
    assert cause in refusal(reader, write(tmp_path, name, content))


def test_a_missing_file_a_folder_and_wrong_arguments(tmp_path):
    assert "No such file" in refusal(read_graph, tmp_path / "absent.csv")
    assert "directory" in refusal(read_graph, tmp_path)
    path = write(tmp_path, "edges.csv", "source,target\n")
    assert "no data rows" in refusal(read_graph, path)
    assert "one character" in refusal(read_graph, path, delimiter="::")
    with pytest.raises(TypeError, match="delimeter"):
        read_graph(path, delimeter=",")
    with pytest.raises(InputError, match="path of a file"):
        read_graph({"a": "b"})


def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_text, args=("1 2\n2 3\n",))
    writer.start()
    assert read_graph(pipe).ids == ("1", "2", "3")
    writer.join()


def test_limits_on_size_and_nesting(tmp_path, monkeypatch):
    with (huge := tmp_path / "huge.csv").open("wb") as stream:
        stream.truncate(source.MAX_FILE_BYTES + 1)
    with pytest.raises(TooLargeError, match="8 GB"):
        read_graph(huge)
    with pytest.raises(TooLargeError, match="nested"):
        read_tags(write(tmp_path, "deep.json", "[" * 100_000 + "]" * 100_000))
    with pytest.raises(TooLargeError, match="nested"):
        read_graph(write(tmp_path, "deep.gml", "graph [" + " a [" * 5000 + " ]" * 5001))
    monkeypatch.setattr(source, "MAX_LINE_CHARACTERS", 100)
    with pytest.raises(TooLargeError, match="line is past the limit"):
        read_graph(write(tmp_path, "long.csv", "1," * 100))
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(TooLargeError, match="past the limit"):
        read_graph(write(tmp_path, "packed.csv.gz", gzip.compress(b"1,2\n" * 10_000)))


def test_small_tables_of_rules_and_numbers(tmp_path):
    names = ("rule", "tag", "other")
    rows = [("ban", "spam", ""), ("apart", "#a", "t1"), ("apart", "t2", "t3")]
    assert read_rows(write(tmp_path, "a.csv", "ban,spam\napart,#a,t1\napart,t2,t3\n"), names) == rows
    assert read_rows(write(tmp_path, "a.csv", "Other,Rule,Tag\nt1,apart,#a\n"), names) == [rows[1]]
    costs = ("tag", "cost")
    assert read_numbers(write(tmp_path, "a.csv", "#a;1,5\nNA;2\n"), costs) == {"#a": 1.5, "NA": 2}
    assert read_numbers(write(tmp_path, "a.csv", "cost,tag\n3,7\n"), costs) == {"7": 3}
    assert "Row 2 repeats the tag 'a'" in refusal(
        read_numbers, write(tmp_path, "a.csv", "a,1\na,2\n"), names=costs
    )
