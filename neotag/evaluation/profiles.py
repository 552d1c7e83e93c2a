"""What sets each cluster apart: its features, ranked by how well each alone tells members from the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from neotag.data.table import Roles
from neotag.errors import InputError, TooLargeError, named
from neotag.evaluation.centres import membership_matrix
from neotag.evaluation.contrasts import Contrasts
from neotag.labels import Label, counted, preview, spell
from neotag.notes import Detail
from neotag.problems.clusters import Clusters, check_shared
from neotag.problems.features import Features, cover_among, features_and_clusters
from neotag.results import Cover, Description, Result

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("cluster", "feature", "inside", "outside", "auc")
# A row for each cluster and feature takes about 150 bytes while it is computed.
_MOST_ROWS = 50_000_000
_CIRCULAR = "clusters differ in whatever made them, even in pure noise"


@dataclass(frozen=True, eq=False)
class Profile:
    """Clusters and features with the same items. `cover` is the clusters' result, if they are neotag's."""

    clusters: tuple[Label, ...]
    features: Features
    contrasts: Contrasts
    cover: Cover | None
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls, clusters: Any, data: Any, roles: Roles | None = None, names: Sequence[Label] | None = None
    ) -> Self:
        features, given = features_and_clusters(data, clusters, roles, names)
        notes = [*features.notes, *given.notes]
        features = features.of_items(_compared_items(features, given, notes))
        row = {text: at for at, text in enumerate(spell(features.items))}
        members = {
            name: sorted({row[text] for text in spell(ids) if text in row}) for name, ids in given.items()
        }
        if idle := [name for name, rows in members.items() if len(rows) in (0, len(row))]:
            notes.append(
                Detail(f"Left out {counted(len(idle), 'cluster')} of no item or of all: {preview(idle)}.")
            )
        members = {name: rows for name, rows in members.items() if name not in idle}
        if not members:
            raise InputError("A profile needs a cluster with items both inside and outside it.")
        if len(members) * len(features.names) > _MOST_ROWS:
            raise TooLargeError(
                f"{len(members):,} clusters x {len(features.names):,} features are past the limit of "
                f"{_MOST_ROWS:,} rows; keep fewer features."
            )
        membership = membership_matrix([np.array(rows) for rows in members.values()], len(row))
        contrasts = Contrasts(features.values, membership)
        return cls(tuple(members), features, contrasts, given.cover, tuple(dict.fromkeys(notes)))

    @cached_property
    def auc(self) -> np.ndarray:
        return self.contrasts.auc()

    @property
    def shares(self) -> set[Label]:
        """The features that an item has or lacks."""
        return set(compress(self.features.names, self.features.is_share))

    def ranking(self) -> np.ndarray:
        """For each cluster, the features by their AUC's distance from 0.5; in a tie, the higher first."""
        strength = np.abs(self.auc - 0.5).round(12)  # so that 0.1 and 0.9 tie
        return np.lexsort((-self.auc, -strength), axis=1)

    def to_frame(
        self, median: bool = False, p_values: bool = False, top: int | None = None
    ) -> "pd.DataFrame":
        import pandas as pd

        inside, outside = self.contrasts.means()
        if median:
            middle_inside, middle_outside = self.contrasts.medians()
            inside = np.where(self.features.is_share, inside, middle_inside)
            outside = np.where(self.features.is_share, outside, middle_outside)
        figures = {"inside": inside, "outside": outside, "auc": self.auc}
        is_circular = self.shaped_the_clusters()
        if p_values and not is_circular.all():
            figures["p_value"] = np.where(is_circular, np.nan, self.contrasts.p_values())
            figures["adjusted_p"] = _benjamini_hochberg(figures["p_value"])
        order = self.ranking()[:, :top]
        table = pd.DataFrame(
            {
                "cluster": pd.Series(self.clusters).repeat(order.shape[1]).to_numpy(),
                "feature": pd.Series(self.features.names).to_numpy()[order.ravel()],
                **{name: np.take_along_axis(of, order, axis=1).ravel() for name, of in figures.items()},
            }
        )
        table.attrs["notes"] = (*self.notes, *self.p_value_notes(p_values))
        return table

    def shaped_the_clusters(self) -> np.ndarray:
        """For each feature, whether the result shows that it did, or leaves that likely."""
        features = self.features
        cover = self.cover
        if cover is None:
            return np.zeros(len(features.names), bool)
        if cover.parameters.get("data") == "graph":
            return np.full(len(features.names), "use_tags" in cover.parameters)
        used = None if cover.space is None else cover.space.columns
        if used is None:
            # Columns without names are unknown. Any numbers may be they, and so may tags of their number.
            may_be_the_same = cover.space is None or cover.space.width == len(features.names)
            return ~features.is_share | may_be_the_same
        if features.columns is None:  # a tag such as island=Dream or mass > 4 starts with its column
            sources = [re.split(r" ?[=<>!]| is ", text)[0] for text in spell(features.names)]
        else:
            sources = list(features.columns)
        return np.isin(sources, used)

    def p_value_notes(self, are_wanted: bool) -> list[str]:
        is_circular = self.shaped_the_clusters()
        if is_circular.all():
            note = f"No p-values: these features made the clusters, or may have, and {_CIRCULAR}."
            return [note if are_wanted else Detail(note)]
        if not are_wanted:
            return [
                Detail(
                    f"No p-values, since {_CIRCULAR}. For features that had no part in the clustering, "
                    f"{named('p_values', True)} adds them."
                )
            ]
        if is_circular.any():
            names = [self.features.names[at] for at in np.flatnonzero(is_circular)]
            return [f"No p-values for {preview(names)}, which made the clusters, or may have: {_CIRCULAR}."]
        if self.cover is None:
            return [f"The p-values hold only if these features had no part in the clustering: {_CIRCULAR}."]
        return []


def can_be_profiled(result: Result) -> bool:
    """Whether it has a cluster with items both inside and outside."""
    if isinstance(result, Description):
        items = {item for members in result.members.values() for item in members}
        return any(len(members) < len(items) for members in result.members.values())
    cover = cover_among(result)
    return cover is not None and any(len(members) < len(cover.items) for members in cover.clusters)


def check_top(top: object) -> None:
    if isinstance(top, bool) or not isinstance(top, Integral) or int(top) < 1:
        raise InputError(f"{named('top')} takes a whole number from 1 up, not {top!r}.")


def _compared_items(features: Features, clusters: Clusters, notes: list[str]) -> list[Label]:
    """The items of the data, or those of them that a cover had. Tags may leave out an item without any."""
    listed = dict.fromkeys(text for ids in clusters.values() for text in spell(ids))
    known = dict(zip(spell(features.items), features.items, strict=True))
    check_shared(known, listed, "the data", "the clusters")
    if clusters.cover is not None:
        listed = dict.fromkeys(spell((*clusters.cover.items, *clusters.cover.isolated)))
    strangers = [text for text in known if text not in listed]
    if strangers and clusters.cover is not None:
        notes.append(
            f"Left out {counted(len(strangers), 'item')} that the result never had: {preview(strangers)}."
        )
        known = {text: item for text, item in known.items() if text in listed}
    elif strangers:
        notes.append(
            Detail(f"Outside every cluster: {counted(len(strangers), 'item')} ({preview(strangers)}).")
        )
    absent = [text for text in listed if text not in known]
    if absent and features.columns is None:
        notes.append(
            f"Counted {counted(len(absent), 'item')} missing from the tags as having none: {preview(absent)}."
        )
        return [*known.values(), *absent]
    if absent:
        notes.append(f"Left out {counted(len(absent), 'item')} missing from the data: {preview(absent)}.")
    return list(known.values())


def _benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """Adjusted for all the tests of the table together."""
    from scipy.stats import false_discovery_control

    adjusted = p_values.copy()
    tested = ~np.isnan(p_values)
    adjusted[tested] = false_discovery_control(p_values[tested])
    return adjusted
