"""The objective and F1 tables on the Mulan sets."""

from statistics import fmean
from typing import Any, NamedTuple

from neotag.api.clustering import cluster
from neotag.inputs.vectors import read_vectors
from neotag.labels import counted
from neotag.problems import ClusteringProblem
from neotag.studies.experiments.base import Bench

RUNS = 5  # as on the slides


class Setting(NamedTuple):
    file: str
    k: int
    overlap: float
    standardize: bool

    def __str__(self) -> str:
        amounts = f"k {self.k}, overlap {self.overlap}"
        return f"{amounts}, standardised" if self.standardize else amounts


SETS = {
    "yeast": Setting("yeast", 14, 3.5, False),
    "music": Setting("emotions", 6, 1.6, True),
    "scene": Setting("scene", 6, 0.07, False),
}
METHODS = {"kmeans+neo": "iterative", "lrsdp+neo": "lowrank", "slrsdp+neo": "sampled"}
# Worst, best and mean, for each of METHODS in turn.
PUBLISHED_OBJECTIVE = {
    "yeast": ((9611, 9495, 9549), (9440, 9280, 9364), (9471, 9231, 9367)),
    "music": ((87779, 70158, 77015), (82323, 70157, 75923), (82336, 70159, 75926)),
    "scene": ((18905, 18745, 18806), (18904, 18759, 18811), (18895, 18760, 18810)),
}
PUBLISHED_F1 = {
    "yeast": ((0.356, 0.366, 0.360), (0.390, 0.391, 0.391), (0.369, 0.391, 0.382)),
    "music": ((0.526, 0.551, 0.543), (0.537, 0.552, 0.545), (0.541, 0.552, 0.547)),
    "scene": ((0.597, 0.627, 0.610), (0.610, 0.614, 0.613), (0.605, 0.625, 0.613)),
}
_STATISTICS = ("worst", "best", "mean")


def mulan(bench: Bench) -> None:
    report = bench.report
    runs = 1 if bench.quick else RUNS
    report.notes += [
        f"Each row is over {counted(runs, 'seed')}. music is Mulan's emotions.",
        "F1 is the mean, over the true classes, of the best F1 with a found cluster. control is the F1 of "
        "one cluster that holds everything; a score below it shows nothing.",
    ]
    report.differences += [
        "The slides give neither overlap, outliers nor the preprocessing, so the comparison is approximate: "
        "a lower objective here is not evidence of a better method. Ours were chosen to land near the "
        "published figures, with no outliers: "
        + "; ".join(f"{name} {setting}" for name, setting in SETS.items())
        + ".",
        "lrsdp+neo and slrsdp+neo are the methods lowrank and sampled, with the tight model and neotag's "
        "refinement. kmeans+neo is iterative, from a k-means++ start. Duplicate clusters are allowed.",
        "The slides' other baselines (moc, esp, isp and okm) are not rerun.",
    ]
    names = list(SETS)
    if bench.quick:
        names = ["music"]
        report.differences.append("Quick mode: music only.")
    for name in names:
        setting = SETS[name]
        if not (files := bench.files(f"mulan/{setting.file}.arff", f"mulan/{setting.file}.xml")):
            continue
        vectors = read_vectors(files[0], label_xml=files[1])
        problem = ClusteringProblem.from_vectors(
            vectors, setting.k, setting.overlap, standardize=setting.standardize
        )
        for at, (title, method) in enumerate(METHODS.items()):
            covers = []
            for seed in bench.seeds(runs):
                bench.progress(name, f"{method}, seed {seed}")
                covers.append(
                    bench.solve(
                        cluster, problem, method=method, seed=seed, allow_duplicates=True, truth=vectors.truth
                    )
                )
            values = [c.objective for c in covers if c.objective is not None]
            scores = [c.metrics["f1_truth"] for c in covers]
            objective = _beside(PUBLISHED_OBJECTIVE[name][at], (max(values), min(values), fmean(values)), 1)
            f1 = _beside(PUBLISHED_F1[name][at], (min(scores), max(scores), fmean(scores)), 3)
            report.add("Objective", data=name, method=title, **objective)
            report.add("F1", data=name, method=title, **f1, control=round(covers[0].metrics["f1_control"], 3))


def _beside(published: tuple[float, ...], ours: tuple[float, ...], digits: int) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for statistic, theirs, own in zip(_STATISTICS, published, ours, strict=True):
        cells |= {f"published_{statistic}": theirs, statistic: round(own, digits)}
    return cells
