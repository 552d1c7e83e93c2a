"""Every experiment by name."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from neotag.control import Progress, check_seed, check_time_limit
from neotag.errors import InputError
from neotag.studies.experiments.base import PAPER, SLIDES, Bench, Findings
from neotag.studies.experiments.descriptions import figure_1, scaling
from neotag.studies.experiments.mulan import mulan
from neotag.studies.experiments.sdp_scale import sdp_scale
from neotag.studies.experiments.sdp_table import sdp_table
from neotag.studies.experiments.synthetic import three_clusters, watts_strogatz
from neotag.studies.rows import prefixed


class Experiment(NamedTuple):
    run: Callable[[Bench], None]
    title: str
    source: str
    needs: str


EXPERIMENTS = {
    "sdp-table": Experiment(
        sdp_table, "The SDP beside its low-rank model", f"{SLIDES}, slide 15", "dolphins/"
    ),
    "sdp-scale": Experiment(
        sdp_scale, "SDP against low-rank, to 100,000 items", f"{SLIDES}, beyond slide 15", "openflights/"
    ),
    "mulan": Experiment(mulan, "Objective and F1 on three Mulan sets", f"{SLIDES}, slides 18-19", "mulan/"),
    "watts-strogatz": Experiment(watts_strogatz, "Communities of a noisy cycle", f"{SLIDES}, slide 17", ""),
    "three-clusters": Experiment(three_clusters, "Where a k-means start fails", f"{SLIDES}, slide 7", ""),
    "figure-1": Experiment(figure_1, "Two communities and their hashtags", f"{PAPER}, Figure 1", ""),
    "scaling": Experiment(scaling, "Descriptions as items and tags grow", f"{PAPER}, Figure 3", "twitch/"),
}


def chosen(names: Sequence[str]) -> list[str]:
    """The experiments of these names; without any, all."""
    if unknown := [name for name in names if name not in EXPERIMENTS]:
        raise InputError(f"There is no experiment {unknown[0]!r}; choose from {', '.join(EXPERIMENTS)}.")
    return list(dict.fromkeys(names or EXPERIMENTS))


def reproduce(
    name: str,
    *,
    data: Path | None = None,
    quick: bool = False,
    seed: int = 0,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> Findings:
    """Run one experiment. After Ctrl-C, the report has the rows that were finished."""
    if data is not None and not data.is_dir():
        raise InputError(f"The data folder {data} does not exist.")
    check_time_limit(time_limit)
    experiment = EXPERIMENTS[name]
    report = Findings(name, experiment.title, experiment.source)
    try:
        experiment.run(Bench(report, data, quick, check_seed(seed), time_limit, prefixed(progress, name)))
    except KeyboardInterrupt:
        report.interrupted = True
    return report
