import base64
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from html.parser import HTMLParser

import matplotlib
import networkx as nx
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import neotag
from neotag.drawing import colours, layout
from neotag.report import content, sections, style
from neotag.results.clustering import Checkpoint
from tests.drawing import AWKWARD, make_cover, make_explanation, make_relaxation, svg_texts

TEXTS = [*AWKWARD, "<script>document.title='ran'</script>", '"><img src=x>', "</td></table>"]
PROBLEM = neotag.DescriptionProblem.from_tags(
    {"a": ["x"], "b": ["x", "y"], "c": ["x"]}, {"A": ["a", "b"], "B": ["c"]}
)
COVER = make_cover([[0, 1, 2], [2, 3]], range(5), parameters={"data": "graph"})


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    @property
    def pictures(self):
        """The texts in each."""
        sources = [attributes["src"] for tag, attributes in self.elements if tag == "img"]
        return [
            svg_texts(base64.b64decode(each.removeprefix("data:image/svg+xml;base64,"))) for each in sources
        ]


def read(path):
    return Page(path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def awkward_page(tmp_path_factory):
    clusters = [[TEXTS[0], TEXTS[1]], *([text] for text in TEXTS[1:])]
    cover = make_cover(clusters, TEXTS, parameters={"data": "graph", TEXTS[-1]: TEXTS[-2]})
    result = replace(make_explanation(cover, {text: [text] for text in TEXTS}), notes=(TEXTS[-3],))
    path = tmp_path_factory.mktemp("page") / "report.html"
    return neotag.write_report(result, path, data=nx.cycle_graph(TEXTS), title="</title><b>mine")


def check_awkward(page):
    assert set(TEXTS) <= set(page.texts)
    assert page.texts.count("</title><b>mine") == 2
    assert not {tag for tag, _ in page.elements} & {"script", "b", "link", "iframe"}
    targets = [value for _, each in page.elements for name, value in each.items() if name in ("src", "href")]
    assert all(target.startswith(("data:", "#")) for target in targets)
    assert len(page.pictures) == 5
    assert set(AWKWARD) <= set(page.pictures[0]) & set(page.pictures[3])


def test_users_text_stays_text_and_nothing_is_loaded(awkward_page):
    check_awkward(read(awkward_page))


def test_in_chromium(awkward_page, program, tmp_path):
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += [f"--user-data-dir={tmp_path / 'profile'}", f"--screenshot={tmp_path / 'page.png'}"]
    command = [program("chromium"), *flags, "--window-size=1100,2000", "--dump-dom", awkward_page.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180, check=True)
    check_awkward(Page(shown.stdout))
    # Only the plots have these colours, so the browser has decoded and drawn them.
    pixels = imread(tmp_path / "page.png")[..., :3]
    for colour in (colours.MANY[3], style.SKY):
        assert (abs(pixels - to_rgb(colour)).max(axis=2) < 0.02).sum() > 100


HISTORY = (Checkpoint(1, -2.0, 0.5), Checkpoint(2, -1.0, 1e-7))


@pytest.mark.parametrize(
    ("make", "texts", "pictures"),
    [
        (lambda: COVER, ["-1.5", "In no cluster (1)", "Members of cluster 1 (2)"], 2),
        (lambda: make_cover([[0]], [0]), ["Members of cluster 0 (1)"], 0),
        (lambda: make_relaxation([[1], [2]], history=HISTORY), ["1.0e-07", "Convergence"], 3),
        (lambda: make_relaxation([[0]], objective=None, max_violation=None), ["Relaxation"], 0),
        (lambda: neotag.describe(PROBLEM), ["optimal", "Matched 2 of 3 members with 1 tag."], 2),
        (lambda: neotag.describe(PROBLEM, neotag.Budgeted(0)), ["Matched 0 of 3 members with 0 tags."], 1),
        (
            lambda: neotag.describe(PROBLEM, neotag.Basic()),
            ["infeasible", "the tags of cluster 'B' match 'c'"],
            0,
        ),
        (lambda: neotag.tradeoff(PROBLEM, budgets=[1]), ["66.7%", "The description at a budget of 1"], 1),
        (lambda: neotag.alternatives(PROBLEM, neotag.Basic()), ["infeasible"], 0),
        (lambda: neotag.alternatives(PROBLEM, neotag.MinOverlap(), count=1), ["Description 1"], 1),
    ],
)
def test_any_saved_result_is_enough(make, texts, pictures, cli, tmp_path):
    neotag.save(make(), tmp_path / "result.json")
    assert cli("report", tmp_path / "result.json").code == 0
    page = read(tmp_path / "result.html")
    assert set(texts) <= set(page.texts)
    assert len(page.pictures) == pictures


@pytest.mark.parametrize(
    ("clusters", "heading"),
    [
        ([[0, 1], [2, 3]], "2 clusters of 4 items, with their tags"),
        ([[0, 1, 2], [2, 3]], "2 overlapping clusters of 4 items, with their tags"),
    ],
)
def test_the_heading_is_true_and_each_descriptor_stands_once(clusters, heading, monkeypatch, tmp_path):
    monkeypatch.setattr(sections, "picture", lambda caption, *_: content.Picture("data:", caption, 1))
    result = make_explanation(make_cover(clusters, range(4)), {0: ["cats"], 1: ["cats"], 3: ["dogs"]})
    texts = read(neotag.write_report(result, tmp_path / "a.html")).texts
    assert heading in texts
    assert sum("cats" in text for text in texts) == 1


def test_the_same_result_gives_the_same_page(tmp_path):
    first, second = (neotag.write_report(make_relaxation([[1], [2]]), tmp_path / f"{at}.html") for at in "12")
    assert first.read_bytes() == second.read_bytes()


def test_pages_from_several_threads_leave_the_users_settings_alone(tmp_path, recwarn):
    result = make_explanation(COVER, {0: ["猫"], 3: ["dog"]})
    with matplotlib.rc_context({"font.size": 30}), ThreadPoolExecutor(2) as pool:
        before = dict(matplotlib.rcParams.copy())
        pages = set(
            pool.map(lambda at: neotag.write_report(result, tmp_path / f"{at}.html").read_bytes(), "12")
        )
        assert dict(matplotlib.rcParams.copy()) == before
    assert pages == {neotag.write_report(result, tmp_path / "alone.html").read_bytes()}
    assert "猫" in read(tmp_path / "alone.html").pictures[2]
    assert not [each for each in recwarn if "Glyph" in str(each.message)]


def test_what_is_left_out_is_said(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "_MOST_IDS", 2)
    monkeypatch.setattr(layout, "MAX_NODES", 2)
    cover = make_cover([range(5)], range(5), parameters={"data": "graph"})
    text = "".join(read(neotag.write_report(cover, tmp_path / "page.html", data=nx.path_graph(5))).texts)
    assert "And 3 more" in text
    assert "The graph is not drawn" in text


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    neotag.save(COVER, "cover.json")
    neotag.save(replace(COVER, parameters={"data": "kernel", "kernel": "rbf"}), "rbf.json")
    neotag.save(make_relaxation([[1]]), "relaxed.json")
    (tmp_path / "edges.csv").write_text("source,target\n0,1\n1,2\n2,3\n3,4\n")
    (tmp_path / "other.csv").write_text("source,target\n0,1\n")
    (tmp_path / "points.csv").write_text("x,y\n0.5,1\n1.5,2\n2.5,3\n3.5,4\n9.5,9\n")
    (tmp_path / "old.html").write_text("earlier")
    return tmp_path


@pytest.mark.parametrize("arguments", ["cover.json --graph edges.csv", "rbf.json --vectors points.csv"])
def test_the_clusters_are_drawn_on_the_data(arguments, cli, files):
    assert cli("report", *arguments.split(), "-o", "old.html").out == "Wrote old.html\n"
    assert "in no cluster (1)" in read(files / "old.html").pictures[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.json -o old.html", "absent.json"),
        ("edges.csv -o old.html", "saved as .json"),
        ("cover.json -o cover.json", "must end in .html"),
        ("cover.json -o nowhere/page.html", "does not exist"),
        ("cover.json --graph other.csv -o old.html", "3 items missing from the graph"),
        ("cover.json --vectors points.csv -o old.html", "found with --graph"),
        ("relaxed.json --graph edges.csv -o old.html", "cluster or explain"),
    ],
)
def test_bad_input_gets_a_sentence_and_nothing_is_lost(arguments, message, cli, files):
    before = {path: path.read_bytes() for path in files.iterdir()}
    done = cli("report", *arguments.split())
    assert (done.code, done.out) == (2, "")
    assert message in done.err
    assert {path: path.read_bytes() for path in files.iterdir()} == before
