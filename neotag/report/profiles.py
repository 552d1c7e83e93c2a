"""The report's section on what sets each cluster apart."""

from typing import Any

from neotag.data.values import as_pandas, is_pandas
from neotag.evaluation.profiles import Profile, can_be_profiled
from neotag.io.profile_tables import TOP, legend, readable
from neotag.notes import warnings_among
from neotag.problems import ClusteringProblem, Vectors
from neotag.problems.features import cover_among
from neotag.report import dots
from neotag.report.content import MOST_ROWS, Section, picture
from neotag.report.listing import Listing
from neotag.results import Result


def profile_sections(result: Result, data: Any, attributes: Any) -> list[Section]:
    """Of the `attributes` or, without any, of the clustered `data` if its columns have names."""
    if attributes is None:
        attributes = _named_columns(result, data)
    if attributes is None or not can_be_profiled(result):
        return []
    found = Profile.of(result, attributes)
    cells = readable(found.to_frame(top=TOP), found.shares)
    listing = Listing.of(cells.to_dict("list"), ["Cluster", "Feature"], MOST_ROWS)
    text = [legend(), *found.p_value_notes(are_wanted=False)]
    text += [note for note in warnings_among(found.notes) if note not in result.notes]
    plot = picture("The features that mark each cluster; grey marks whose they are.", dots.draw, found)
    return [Section("What sets each cluster apart", text=text, table=listing, pictures=[plot])]


def _named_columns(result: Result, data: Any) -> Any:
    if isinstance(data, ClusteringProblem):
        given = data.given
        space = given.space
        if space is None or space.features is None or space.scales is not None or given.kind != "vectors":
            return None
        return Vectors(given.ids, given.data, features=space.features)
    if isinstance(data, Vectors):
        return data if data.table is not None or data.features is not None else None
    cover = cover_among(result)
    has_rows = cover is None or cover.space is not None  # and not edges, or a kernel
    return data if has_rows and is_pandas(as_pandas(data)) else None
