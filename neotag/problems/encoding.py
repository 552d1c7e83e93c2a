"""From a table to points that can be clustered: numbers scaled, categories encoded, gaps filled."""

from dataclasses import replace
from typing import Literal, TypeAlias, get_args

import numpy as np

from neotag.data.columns import TableLike
from neotag.data.table import Categories, Feature, Roles, TypedTable, as_table
from neotag.errors import InputError, named
from neotag.labels import counted, preview
from neotag.notes import Detail
from neotag.problems.robust_scales import robust_form, transformed
from neotag.problems.vectors import Vectors, vectors_from_matrix
from neotag.results.columns import ColumnEncoding, Encoding, Role

Scaling: TypeAlias = Literal["standard", "robust", "none"]
"""Numbers get unit variance; or that after logarithms and limits where needed; or they stay as they are."""

MAX_ENCODED_CATEGORIES = 50
"""Of a column with more categories, only this many of the commonest are told apart."""

# Two categories are then one standard deviation apart. Any farther, and sex would split every cluster in two.
_CATEGORY_SCALE = float(np.sqrt(2))
# The deviation of a box that half of the rows tick. By its own, a few blanks would lie far from all else.
_TICK_SCALE = 0.5
_AS_IT_IS = ColumnEncoding(1.0, ())


def table_vectors(table: TableLike, roles: Roles | None = None, *, scaling: Scaling = "standard") -> Vectors:
    """A point for each row. The result keeps the typed `table`, and the `encoding` that places new rows."""
    typed = as_table(table, roles)
    encoding = fit_encoding(typed, scaling)
    notes = [*typed.notes, *_notes(typed, encoding, scaling)]
    vectors = vectors_from_matrix(encoded(typed, encoding), typed.items, notes=notes)
    return replace(vectors, origin=typed.origin, encoding=encoding, table=typed)


def rescaled(table: Vectors | TableLike, scaling: Scaling) -> Vectors:
    """The points of a table, or those that were already made of one, under this scaling."""
    if not isinstance(table, Vectors):
        return table_vectors(table, scaling=scaling)
    if table.table is None or table.encoding is None:
        raise InputError(f"{named('scaling')} applies only to {named('table')}.")
    outdated = _notes(table.table, table.encoding, "standard")
    made = table_vectors(table.table, scaling=scaling)
    notes = dict.fromkeys([*(note for note in table.notes if note not in outdated), *made.notes])
    return replace(table, values=made.values, encoding=made.encoding, notes=tuple(notes))


def fit_encoding(table: TypedTable, scaling: Scaling = "standard") -> Encoding:
    """Centre and scale every column. A flag of 0 and 1, or of ticks and blanks, counts as a number."""
    if scaling not in get_args(Scaling):
        raise InputError(f"{named('scaling')} must be standard, robust or none; not {scaling!r}.")
    table.check_features()
    fitted = {}
    for name, feature in table.features.items():
        is_tick = table.columns[name].is_tick
        if isinstance(feature, Categories) and not _is_numeric_flag(feature, table.roles[name]):
            form = ColumnEncoding(_CATEGORY_SCALE, (), _commonest(feature))
        else:
            form = _form_of_numbers(_known(feature, _AS_IT_IS, is_tick)[:, 0], scaling, is_tick)
        centres = (_known(feature, form, is_tick) / form.scale).mean(axis=0)
        fitted[name] = replace(form, centres=tuple(centres.tolist()))
    return Encoding(table.saved(), fitted)


def _is_numeric_flag(feature: Categories, role: Role) -> bool:
    return role is Role.FLAG and (len(feature.names) == 1 or feature.names == ("0", "1"))


def _form_of_numbers(numbers: np.ndarray, scaling: Scaling, is_tick: bool) -> ColumnEncoding:
    if scaling == "none":
        return _AS_IT_IS
    if scaling == "robust":
        return robust_form(numbers)
    return ColumnEncoding(_TICK_SCALE if is_tick else float(numbers.std()) or 1.0, ())


def _known(feature: Feature, form: ColumnEncoding, is_tick: bool) -> np.ndarray:
    """The rows of `_values` that are no gaps; zeros if all are."""
    values = _values(feature, form, is_tick)
    known = values[~np.isnan(values[:, 0])]
    return known if len(known) else np.zeros_like(values)


def encoded(table: TypedTable, encoding: Encoding) -> np.ndarray:
    """The rows' points. A missing value counts as its column's mean."""
    blocks = [
        _values(table.features[name], form, table.columns[name].is_tick) / form.scale - form.centres
        for name, form in encoding.encoded.items()
    ]
    return np.nan_to_num(np.hstack(blocks), copy=False)


def _commonest(column: Categories) -> tuple[str, ...]:
    order = np.argsort(-column.counts(), kind="stable")
    return tuple(column.names[at] for at in order[:MAX_ENCODED_CATEGORIES])


def _values(feature: Feature, form: ColumnEncoding, is_tick: bool) -> np.ndarray:
    """Rows x coordinates, before scaling and centring; NaN for a gap."""
    if not isinstance(feature, Categories):
        return transformed(np.where(np.isfinite(feature), feature, np.nan), form)[:, None]
    if is_tick:
        return (feature.codes >= 0).astype(float)[:, None]
    if not form.categories:
        by_name = np.array([{"0": 0.0, "1": 1.0}.get(name, np.nan) for name in (*feature.names, "")])
        return by_name[feature.codes][:, None]
    code_of = {name: code for code, name in enumerate(feature.names)}
    wanted = [code_of.get(name, len(code_of)) for name in form.categories]
    codes = feature.codes[:, None]
    return np.where(codes < 0, np.nan, codes == wanted)


def _notes(table: TypedTable, encoding: Encoding, scaling: Scaling) -> list[str]:
    forms = encoding.encoded
    numbers = [name for name, form in forms.items() if not form.categories]
    warnings = {
        "For clustering, put {} of skewed amounts on a log scale: {}. Rules keep the original units.": [
            name for name in numbers if forms[name].log_offset is not None
        ],
        "For clustering, pulled in the values that lie far from all others in {}: {}.": [
            name for name in numbers if forms[name].limits is not None
        ],
        "For clustering, filled the gaps of {} with the mean: {}.": [
            name for name in forms if table.columns[name].has_gaps()
        ],
    }
    details = {
        "Scaled {} to unit variance: {}.": numbers if scaling == "standard" else [],
        "Scaled {} to a like spread: {}.": numbers if scaling == "robust" else [],
        "Encoded {} of categories: {}.": [name for name, form in forms.items() if form.categories],
    }
    return [*map(Detail, _about_columns(details)), *_about_columns(warnings)]


def _about_columns(columns_by_text: dict[str, list[str]]) -> list[str]:
    return [
        text.format(counted(len(of), "column"), preview(of)) for text, of in columns_by_text.items() if of
    ]
