import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import neotag
from neotag.processes import local
from neotag.studies.sweeps import runner
from tests.sweeping import EDGES, ENVIRONMENT, answers, has_ended, logged, wait_until, watched_study

POINTS = np.random.default_rng(0).random((40, 2))
TAGS = {node: ["left" if node < 4 else "right"] for node in range(8)}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """One sweep with every task: the study, its folder and its table."""
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "edges.csv").write_text(EDGES)
    (folder / "own_rule.py").write_text("import neotag\nclass Rule(neotag.Basic): ...\n")
    study = {
        "data": {
            "file": {"graph": folder / "edges.csv", "truth": [["a", "b", "c"], ["d", "e", "f"]]},
            "points": {"vectors": POINTS},
            "bells": {"graph": nx.barbell_graph(4, 0), "tags": TAGS, "clusters": [range(4), range(4, 8)]},
            "absent": {"graph": folder / "absent.csv"},
        },
        "cluster": [
            {"data": ["absent", "file"], "k": [7, 2], "method": "iterative", "bound": False},
            {
                "data": "points",
                "k": 6,
                "overlap": 0.1,
                "method": "iterative",
                "bound": False,
                "seed": range(3),
            },
        ],
        "relax": {"data": "file", "k": 2, "method": "sdp", "model": "published"},
        "describe": {"formulation": "own_rule:Rule"},
        "explain": {"k": 2, "outliers": "auto", "method": "louvain", "bound": False},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield study, folder, neotag.sweep(study, folder=folder / "runs", workers=1)
    # A worker may set this up again, in another folder.
    sys.modules.pop("own_rule", None)


def pending(study, folder):
    table = neotag.sweep(study, folder=folder, dry_run=True)
    return [tuple(row) for row in table.loc[table["status"] == "pending", ["task", "data"]].to_numpy()]


def with_data(study, name, **parts):
    return study | {"data": study["data"] | {name: study["data"][name] | parts}}


@pytest.mark.long
def test_runs_equal_direct_calls_and_failures_end_nothing(finished):
    _, folder, table = finished
    assert table["status"].eq("error").tolist() == [True] * 3 + [False] * 7
    assert "absent.csv" in table["error"][0]
    assert "k must be" in table["error"][2]
    assert table.loc[3, ["objective", "f1"]].tolist() == pytest.approx([-12 / 7, 1])
    problem = neotag.ClusteringProblem.from_vectors(POINTS, 6, 0.1)
    direct = [neotag.cluster(problem, method="iterative", bound=False, seed=seed) for seed in range(3)]
    assert answers(table[4:7]) == [cover.to_dict() | {"seconds": None} for cover in direct]
    assert table["estimated_outliers"].dropna().tolist() == [0]
    assert table["tags"].dropna().tolist() == [2, 2]
    assert len((folder / "runs" / "runs.csv").read_text().splitlines()) == 11


def test_stability_is_the_mean_omega_between_seeds(finished):
    table = finished[2]
    covers = [neotag.load(file) for file in table["file"][4:7]]
    omegas = [neotag.metrics.omega(*pair) for pair in combinations(covers, 2)]
    summary = neotag.stability(table).set_index("data")
    assert min(omegas) < 1
    assert summary["seeds"].to_dict() == {"file": 1, "points": 3, "bells": 1}
    figures = summary.loc["points", ["stability", "stability_min", "objective_std"]].tolist()
    assert figures == pytest.approx([np.mean(omegas), min(omegas), table["objective"][4:7].std()])
    assert np.isnan(summary.loc["file", "stability"])


def test_only_the_runs_that_use_a_changed_input_are_stale(finished, tmp_path):
    study, folder, _ = finished
    runs, failed = folder / "runs", [("cluster", "file")]
    assert pending(study, runs) == failed
    (tmp_path / "same.csv").write_text(EDGES.replace(",", ";"))
    assert pending(with_data(study, "file", graph=tmp_path / "same.csv"), runs) == failed
    (tmp_path / "other.csv").write_text(EDGES.replace("c,d", "b,d"))
    assert pending(with_data(study, "file", graph=tmp_path / "other.csv"), runs) == [
        *failed * 2,
        ("relax", "file"),
    ]
    assert pending(with_data(study, "file", truth=[["a", "b"]]), runs) == failed * 2
    assert len(pending(with_data(study, "points", vectors=POINTS + 1e-12), runs)) == 4
    retagged = with_data(study, "bells", tags=TAGS | {0: ["right"]})
    assert pending(retagged, runs) == [*failed, ("describe", "bells"), ("explain", "bells")]
    assert pending(with_data(study, "bells", clusters=[range(3), range(3, 8)]), runs)[1:] == [
        ("describe", "bells")
    ]
    assert len(pending(study | {"time_limit": 5}, runs)) == 8


def test_an_edited_formulation_is_a_changed_input(finished):
    study, folder, _ = finished
    source = (folder / "own_rule.py").read_text()
    try:
        (folder / "own_rule.py").write_text(source.replace("Basic", "MinForget"))
        assert ("describe", "bells") in pending(study, folder / "runs")
    finally:
        (folder / "own_rule.py").write_text(source)


def test_a_moved_folder_resumes_but_a_damaged_file_does_not(finished, tmp_path):
    study, folder, table = finished
    copy = shutil.copytree(folder / "runs", tmp_path / "moved")
    damaged = copy / Path(table["file"][4]).name
    damaged.write_bytes(damaged.read_bytes()[:200])
    assert pending(study, copy) == [("cluster", "file"), ("cluster", "points")]


def test_an_interrupted_result_is_never_saved(finished, tmp_path, monkeypatch):
    study, _, table = finished
    half = replace(neotag.load(table["file"][3]), stop_reason=neotag.StopReason.INTERRUPTED)
    monkeypatch.setattr(runner, "run_locally", lambda orders, *_: ((order, half) for order, _ in orders))
    assert set(neotag.sweep(study, folder=tmp_path)["status"]) == {"error"}
    assert not list(tmp_path.glob("*.json"))


@pytest.mark.long
def test_a_crash_or_a_bug_fails_one_run_only(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "available_cores", lambda: 4)
    (tmp_path / "crash-0").touch()
    (tmp_path / "raise-2").touch()
    table = neotag.sweep(watched_study(tmp_path, 4), workers=2)
    assert table["status"].tolist() == ["error", "optimal", "error", "optimal"]
    assert "exit code 7" in table["error"][0]
    assert "a bug of the user's" in table["error"][2]
    assert {threads for _, _, threads in logged(tmp_path)} == {2}
    assert all(has_ended(pid) for _, pid, _ in logged(tmp_path))


@pytest.mark.parametrize(
    ("cores", "workers", "runs", "shared"),
    [(8, None, 100, (8, 1)), (8, None, 3, (3, 2)), (8, 1, 9, (1, 8)), (2, 4, 9, (4, 1))],
)
def test_threads_are_not_oversubscribed(cores, workers, runs, shared):
    assert local.share_cores(cores, workers, runs) == shared


@pytest.mark.long
def test_a_stopped_sweep_resumes_without_repeating_or_losing_a_run(tmp_path):
    study, runs = watched_study(tmp_path, 5), tmp_path / "study-runs"
    command = [sys.executable, "-m", "neotag", "sweep", study, "--workers", "1"]
    for step, ending, code in ((1, signal.SIGKILL, -9), (3, signal.SIGINT, 130)):
        (tmp_path / f"hold-{step}").touch()
        with subprocess.Popen(
            command,
            env=ENVIRONMENT,
            stdout=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as sweep:
            try:
                held = wait_until(lambda step=step: [pid for at, pid, _ in logged(tmp_path) if at == step])[0]
                wait_until(lambda step=step: len(list(runs.glob("*.json"))) == step)
                sweep.send_signal(ending)
                assert sweep.wait(120) == code
            finally:
                sweep.kill()
        wait_until(lambda held=held: has_ended(held))
        assert len(list(runs.glob("*.json"))) == step
        (tmp_path / f"hold-{step}").unlink()
    table = neotag.sweep(study, workers=1)
    assert [step for step, _, _ in logged(tmp_path)] == [0, 1, 1, 2, 3, 3, 4]
    assert table["objective"].tolist() == [1] * 5
    assert (table.attrs["reused"], table.attrs["solved"]) == (3, 2)
