"""A result depends on the input and the seed, and not on the process that computes it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import neotag

# The large problems have enough rows to be shared between threads. The sets of names are
# iterated in another order under each hash seed.
SOLVE = """
import hashlib, json
import networkx as nx, numpy as np
import neotag

random = np.random.default_rng(0)
side = np.arange(12_000) % 3
ends = random.integers(4_000, size=(2, 36_000)) * 3 + random.integers(3, size=36_000)
ends[1, :3_000] = random.integers(12_000, size=3_000)
graph = neotag.ClusteringProblem.from_graph(list(zip(*ends.tolist())), 3, 0.1, 0.02)
points = neotag.ClusteringProblem.from_vectors(random.normal(size=(12_000, 8)) + side[:, None], 3, 0.1, 0.02)
names = nx.les_miserables_graph()
neighbours = {name: set(names[name]) for name in names}
tagged = neotag.DescriptionProblem.from_tags(neighbours, [set(list(names)[at::3]) for at in range(3)])
results = {
    "relaxed graph": neotag.relax(graph, method="lowrank", seed=3, max_iterations=60),
    "graph": neotag.cluster(graph, seed=3, max_iterations=60),
    "vectors": neotag.cluster(points, seed=3, max_iterations=60),
    "names": neotag.cluster(neotag.ClusteringProblem.from_graph(neighbours, 3), method="louvain", seed=3),
    "milp": neotag.describe(tagged, solver="highs", seed=3),
    "search": neotag.describe(tagged, solver="search", seed=3),
}
for name, result in results.items():
    saved = json.dumps(result.to_dict() | {"seconds": None})
    print(name, result.objective, hashlib.sha256(saved.encode()).hexdigest())
"""


def run(*arguments, folder=None, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.long
def test_threads_and_the_hash_seed_change_nothing():
    variables = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONHASHSEED")
    one, two = (run("-c", SOLVE, **dict.fromkeys(variables, number)).splitlines() for number in "12")
    assert len(one) == 6
    assert one == two


@pytest.mark.long
def test_a_read_only_install_runs(tmp_path):
    site = tmp_path / "site"
    shutil.copytree(
        Path(neotag.__file__).parent, site / "neotag", ignore=shutil.ignore_patterns("__pycache__")
    )
    (site / "edges.csv").write_text("1,2\n2,3\n3,1\n3,4\n4,5\n5,6\n6,4\n")
    # Permissions do not bind root, so a file also stands where each cache folder would go.
    folders = [site, *(path for path in site.rglob("*") if path.is_dir())]
    for folder in folders:
        (folder / "__pycache__").touch()
        folder.chmod(0o555)
    before = sorted(site.rglob("*"))
    nowhere = str(site / "__pycache__" / "home")
    try:
        printed = run(
            *(
                "-m",
                "neotag",
                "cluster",
                "--graph",
                "edges.csv",
                "-k",
                "2",
                "--method",
                "iterative",
                "--json",
            ),
            folder=site,
            **dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), nowhere),
        )
        used = run("-c", "import neotag; print(neotag.__file__)", folder=site)
    finally:
        for folder in folders:
            folder.chmod(0o755)
    assert used.startswith(str(site))
    assert sorted(json.loads(printed)["clusters"]) == [["1", "2", "3"], ["4", "5", "6"]]
    assert sorted(site.rglob("*")) == before
