"""From a table to points that can be clustered: numbers scaled, categories encoded, gaps filled."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from neotag.data.columns import TableLike
from neotag.data.table import Categories, Feature, Roles, TypedTable, as_table
from neotag.labels import counted, preview
from neotag.problems.vectors import Vectors, vectors_from_matrix
from neotag.results.columns import ColumnEncoding, Encoding, Role

MAX_ENCODED_CATEGORIES = 50
"""Of a column with more categories, only this many of the commonest are told apart."""

# Two categories are then one standard deviation apart. Any farther, and sex would split every cluster in two.
_CATEGORY_SCALE = float(np.sqrt(2))
# The deviation of a box that half of the rows tick. By its own, a few blanks would lie far from all else.
_TICK_SCALE = 0.5


def table_vectors(
    table: TableLike, roles: Roles | None = None, *, standardize: bool = True, logs: Collection[str] = ()
) -> Vectors:
    """A point for each row. The result keeps the typed `table`, and the `encoding` that places new rows."""
    typed = as_table(table, roles)
    encoding = fit_encoding(typed, standardize=standardize, logs=logs)
    notes = [*typed.notes, *_notes(typed, encoding, standardize)]
    vectors = vectors_from_matrix(encoded(typed, encoding), typed.items, notes=notes)
    return replace(vectors, origin=typed.origin, encoding=encoding, table=typed)


def fit_encoding(table: TypedTable, *, standardize: bool = True, logs: Collection[str] = ()) -> Encoding:
    """Centre every column. `standardize` gives numbers unit variance, after the logarithm of those in `logs`.

    A flag of 0 and 1, or of ticks and blanks, counts as a number.
    """
    table.check_features()
    fitted = {}
    for name, feature in table.features.items():
        if not isinstance(feature, Categories):
            form = _logarithm(feature) if name in logs else ColumnEncoding(1.0, ())
        elif table.roles[name] is Role.FLAG and (len(feature.names) == 1 or feature.names == ("0", "1")):
            form = ColumnEncoding(1.0, ())
        else:
            form = ColumnEncoding(_CATEGORY_SCALE, (), _commonest(feature))
        values = _values(feature, form, table.columns[name].is_tick)
        known = values[~np.isnan(values[:, 0])]
        if not len(known):
            known = np.zeros_like(values)
        if standardize and not form.categories:
            spread = _TICK_SCALE if table.columns[name].is_tick else float(known.std())
            form = replace(form, scale=spread or 1.0)
        fitted[name] = replace(form, centres=tuple((known / form.scale).mean(axis=0).tolist()))
    return Encoding(table.saved(), fitted)


def encoded(table: TypedTable, encoding: Encoding) -> np.ndarray:
    """The rows' points. A missing value counts as its column's mean."""
    blocks = [
        _values(table.features[name], form, table.columns[name].is_tick) / form.scale - form.centres
        for name, form in encoding.encoded.items()
    ]
    return np.nan_to_num(np.hstack(blocks), copy=False)


def _logarithm(numbers: np.ndarray) -> ColumnEncoding:
    """Unless all are positive, the lowest number is first moved up to the step between it and the next."""
    distinct = np.unique(numbers[np.isfinite(numbers)]).tolist()
    if len(distinct) < 2:
        return ColumnEncoding(1.0, ())
    lowest, second = distinct[:2]
    offset = 0.0 if lowest > 0 else (second - lowest) - lowest
    return ColumnEncoding(1.0, (), log_offset=offset, lowest=lowest)


def _commonest(column: Categories) -> tuple[str, ...]:
    order = np.argsort(-column.counts(), kind="stable")
    return tuple(column.names[at] for at in order[:MAX_ENCODED_CATEGORIES])


def _values(feature: Feature, form: ColumnEncoding, is_tick: bool) -> np.ndarray:
    """Rows x coordinates, before scaling and centring; NaN for a gap."""
    if not isinstance(feature, Categories):
        numbers = np.where(np.isfinite(feature), feature, np.nan)
        if form.log_offset is not None:
            numbers = np.log(np.maximum(numbers, form.lowest) + form.log_offset)
        return numbers[:, None]
    if is_tick:
        return (feature.codes >= 0).astype(float)[:, None]
    if not form.categories:
        by_name = np.array([{"0": 0.0, "1": 1.0}.get(name, np.nan) for name in (*feature.names, "")])
        return by_name[feature.codes][:, None]
    code_of = {name: code for code, name in enumerate(feature.names)}
    wanted = [code_of.get(name, len(code_of)) for name in form.categories]
    codes = feature.codes[:, None]
    return np.where(codes < 0, np.nan, codes == wanted)


def _notes(table: TypedTable, encoding: Encoding, standardize: bool) -> list[str]:
    forms = encoding.encoded
    numbers = [name for name, form in forms.items() if not form.categories]
    done = {
        "Took the logarithm of {}: {}.": [name for name in numbers if forms[name].log_offset is not None],
        "Scaled {} to unit variance: {}.": numbers if standardize else [],
        "Encoded {} of categories: {}.": [name for name, form in forms.items() if form.categories],
        "For clustering, filled the gaps of {} with the mean: {}.": [
            name for name in forms if table.columns[name].has_gaps()
        ],
    }
    return [text.format(counted(len(of), "column"), preview(of)) for text, of in done.items() if of]
