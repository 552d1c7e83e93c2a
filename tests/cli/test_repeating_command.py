"""The command that `discover` prints repeats its run, whichever flag was given."""

import shlex
from pathlib import Path

import click
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from neotag.cli.discover import discover

QUICK = "--method multilevel --no-bound"
GRAPH = f"--graph 'my edges.csv' --tags tags.csv {QUICK}"
TAGS = f"{GRAPH} --formulation min-forget"
TABLE = f"--table birds.csv {QUICK}"
# Every flag is in one of these three, or the first test fails.
QUICK_CASES = [f"{GRAPH} --no-confirm", f"{GRAPH} --confirm"]
CASES = [
    f"{GRAPH} -k 3 --overlap 10% --outliers 0.1 --seed 5 --time-limit 500",
    f"{GRAPH} --objective ncut --top-tags 2",
    f"{GRAPH} --objective modularity --objective-option resolution=0.5",
    f"{GRAPH} --use-tags --weight-column strength --edge-columns source target --no-two-mode",
    f"{GRAPH} --no-use-tags --unweighted --tag-column tag --tags-form long",
    f"{GRAPH} --must-link 0 30 --cannot-link 0 1 --max-memberships 1",
    f"{GRAPH} --min-size 7 --max-size 30 --cluster-constraints links.csv",
    f"{GRAPH} --truth truth.txt --clusters-form lines --allow-duplicates --refine --resamples 2",
    f"{GRAPH} --method lowrank --rank 9 --restarts 1 --tolerance 0.01 --max-iterations 20 --model published",
    f"{GRAPH} -k 2 --method sdp --bound --sdp-solver scs --sdp-option max_iters=50 --no-refine",
    f"{GRAPH} --max-rules 1 --max-conditions 1 --outsider-weight 2 --no-negations",
    f"{GRAPH} --formulation distinctive --parameter max_rules=1 --negations --folds 2 --shuffles 2",
    f"{GRAPH} --formulation min-overlap --size-weight 1 --max-shared 2 --max-uses 10 --max-uses n0=12",
    f"{GRAPH} --formulation cover-or-forget --forget 50% --use-limits uses.csv",
    f"{GRAPH} --formulation budgeted --budget 3 --min-coverage 0 --costs costs.csv",
    f"{TAGS} --max-tags 1 --solver highs --solver-option presolve=off --no-presolve",
    f"{TAGS} --together n0 n1 --apart east west --implies n0 n1 --min-lift 0.5 --presolve",
    f"{TAGS} --require n0 1 --ban east --constraints rules.csv",
    f"{TAGS} --cooccurrence --together-top 20% --apart-bottom 20%",
    f"--graph ring.gml --node-ids id {QUICK}",
    f"--graph people.csv --two-mode {QUICK}",
    f"--vectors points.csv --no-header --first-id 1 {QUICK}",
    f"--vectors songs.arff --label-xml labels.xml {QUICK}",
    f"--vectors points.csv --tags lists.csv --list-separator + --header --only-in lists.csv {QUICK}",
    f"{TABLE} --id-column ring --ignore-column wing --truth-column home",
    f"{TABLE} --id-column ring --category nest --number mass --cluster-column home",
    f"--table german.csv --delimiter ';' --decimal , --encoding cp1252 {QUICK}",
    f"{TABLE} --no-standardize",
    f"--vectors points.csv --standardize {QUICK}",
    f"--table birds.xlsx --sheet second {QUICK}",
]
REFUSED = [
    "--kernel-matrix points.csv",
    "--weights points.csv",
    "--warm-start truth.txt",
]
# These only say where the work is done, where the result goes, and how it is shown.
OF_OUTPUT = "--scheduler -o --output --json -v --verbose -h --help --help-all"
OF_ONE_CALL = ("seconds", "notes", "details", "choices", "command", "k_evidence", "time_limit")


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ring = nx.ring_of_cliques(8, 6)
    edges = nx.to_pandas_edgelist(ring)
    edges.assign(strength=1 + edges.index % 3).to_csv("my edges.csv", index=False)
    nx.write_gml(nx.relabel_nodes(ring, "n{}".format), "ring.gml")
    edges.set_axis(["person", "film"], axis=1).to_csv("people.csv", index=False)
    tags = [(node, tag) for node in ring for tag in ("west" if 6 <= node < 30 else "east", f"n{node % 2}")]
    pd.DataFrame(tags, columns=["item", "tag"]).to_csv("tags.csv", index=False)

    rng = np.random.default_rng(0)
    kind = np.arange(60) % 3
    numbers = pd.DataFrame({"mass": rng.normal(1000 * kind, 60), "wing": rng.normal(kind == 1, 0.1)})
    numbers.to_csv("points.csv", index=False, header=False)
    birds = numbers.assign(ring=[f"b{at}" for at in range(60)], nest=kind, home=np.where(kind, "sea", "Höhe"))
    birds.to_csv("birds.csv", index=False)
    birds.to_csv("german.csv", index=False, sep=";", decimal=",", encoding="cp1252")
    with pd.ExcelWriter("birds.xlsx") as workbook:
        birds.head(9).to_excel(workbook, sheet_name="first", index=False)
        birds.to_excel(workbook, sheet_name="second", index=False)
    songs = numbers.assign(calm=kind // 2).to_csv(index=False, header=False)
    columns = "@attribute a real\n@attribute b real\n"
    texts = {
        "songs.arff": f"@relation songs\n{columns}@attribute calm {{0,1}}\n@data\n{songs}",
        "labels.xml": '<labels><label name="calm"></label></labels>',
        "lists.csv": "item,tags\n" + "".join(f"{at},all+k{each}\n" for at, each in enumerate(kind)),
        "truth.txt": "0 1 2 3 4 5\n6 7 8 9 10 11\n",
        "links.csv": "rule,first,second\nmust-link,0,47\n",
        "rules.csv": "rule,tag,other\nban,west,\n",
        "costs.csv": "tag,cost\neast,2\n",
        "uses.csv": "tag,max_uses\nn0,8\nn1,8\n",
    }
    for name, text in texts.items():
        Path(name).write_text(text, encoding="utf-8")


def test_every_flag_has_a_case():
    used = set(shlex.split(" ".join([*QUICK_CASES, *CASES, *REFUSED, OF_OUTPUT])))
    flags = discover.get_params(click.Context(discover))
    spellings = [names for flag in flags for names in (flag.opts, flag.secondary_opts) if names]
    assert [names[0] for names in spellings if used.isdisjoint(names)] == []


def comparable(saved):
    if isinstance(saved, dict):
        return {key: comparable(each) for key, each in saved.items() if key not in OF_ONE_CALL}
    return saved


@pytest.mark.parametrize(
    "case", [*QUICK_CASES, *(pytest.param(each, marks=pytest.mark.long) for each in CASES)]
)
def test_the_printed_command_repeats_the_run(cli, files, case):
    first = cli("discover", *shlex.split(case), "--json")
    assert first.code == 0, first.err
    found = first.json
    second = cli(*shlex.split(found["command"])[1:], "--json")
    assert second.code == 0, second.err
    if found["description"] is None:
        found = found["clustering"]
    assert comparable(found) == comparable(second.json)
    if "confirm" in case:
        options = found["description"]["parameters"]["formulation_options"]
        assert options.get("confirm", False) == ("--no-confirm" not in case)


@pytest.mark.parametrize("flag", REFUSED)
def test_a_flag_that_discover_has_no_use_for_is_refused(cli, files, flag):
    done = cli("discover", *shlex.split(f"--vectors points.csv {flag}"))
    assert done.code == 2
    assert flag.split()[0] in done.err
