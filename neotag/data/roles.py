"""The role of one column, from its name and its values, or as the user gave it."""

from dataclasses import dataclass, replace

import numpy as np

from neotag.data import column_names
from neotag.data.amounts import AmountReader, Amounts
from neotag.data.cells import GAPS, GAPS_AMONG_NUMBERS, is_date, truth_of
from neotag.data.columns import Categories, Column
from neotag.data.ids import is_running_number
from neotag.data.sheet import ROWS_TO_TRUST_A_PATTERN
from neotag.errors import InputError, named
from neotag.labels import preview
from neotag.notes import Detail
from neotag.results.columns import Role

FEW_CATEGORIES = 12
"""Up to this many values are always categories, and "anything but this one" still says something."""

OF_IDS = "of ids"

# With this many distinct numbers for each distinct word, the words are remarks such as "n.d." or "<5".
_NUMBERS_FOR_A_STRAY = 5
# The rest of a column of dates may be remarks such as "unknown".
_SHARE_OF_DATES = 0.8
# Ids with so few rows each name customers or patients, of which no rule should speak.
_ROWS_FOR_AN_ID = 4
# Codes of regions and countries, among which NA is North America or Namibia.
_CODE_LETTERS = range(2, 6)


@dataclass(frozen=True, eq=False)
class TypedColumn:
    """A column with its role.

    Attributes
    ----------
    values : floats with NaN for a gap, or `Categories`. None if they were not read.
    unit : that of the numbers, such as ``%``.
    reason : why it was left out, to follow "2 columns".
    notes : on what was assumed, each to follow the column's name.
    is_tick : it is a box that is ticked with one word or left blank, so that a blank means "no".
    """

    role: Role
    values: np.ndarray | Categories | None = None
    unit: str = ""
    reason: str = ""
    notes: tuple[str, ...] = ()
    is_tick: bool = False

    def has_gaps(self) -> bool:
        if isinstance(self.values, Categories):
            return not self.is_tick and bool((self.values.codes < 0).any())
        return self.values is not None and not np.isfinite(self.values).all()


def role_option(name: str, role: Role) -> str:
    """How the user would give a column that role."""
    return named("roles", {name: role.value}, flag=named(role.value, name))


def guessed(name: str, column: Column, reader: AmountReader) -> TypedColumn:
    """The role of a column that is neither the ids nor named by the user."""
    if column.declared is Role.DATE:
        return TypedColumn(Role.DATE, reason="of dates")
    if column.declared is Role.TEXT:
        return TypedColumn(Role.TEXT, reason="of lists or complex numbers")
    if column.declared is Role.CATEGORY:
        typed = TypedColumn(Role.CATEGORY, column.spelt)
    elif _holds_numbers(amounts := _amounts(name, column, reader)):
        typed = _of_numbers(name, column, amounts)
    else:
        typed = _of_words(name, column, reader)
        typed = replace(typed, notes=(*typed.notes, *_mostly_numbers_notes(name, typed, amounts)))
    if typed.values is not None and _is_constant(typed.values):
        return replace(typed, role=Role.IGNORED, reason="with one value", notes=())
    return typed


def as_told(name: str, column: Column, role: Role, reader: AmountReader) -> TypedColumn:
    """A column in the role that the user gave it."""
    if role is Role.NUMBER:
        amounts = _amounts(name, column, reader)
        if amounts.strays and np.isnan(amounts.values).all():
            raise InputError(f"The column {name!r} has no numbers, but {preview(amounts.strays, 3)}.")
        return _number_column(name, amounts)
    if role in (Role.CATEGORY, Role.END):
        return TypedColumn(role, column.spelt)
    if role is Role.FLAG:
        categories = without_gaps(column.spelt)
        flag = _as_flag(categories) or categories
        if len(flag.names) > 2:
            raise InputError(f"A flag has two values, but the column {name!r} has {preview(flag.names, 3)}.")
        return _flag_column(flag)
    return TypedColumn(role)


def _amounts(name: str, column: Column, reader: AmountReader) -> Amounts:
    try:
        return reader.read(column)
    except InputError as error:
        other_way = f"If it holds no numbers, pass {role_option(name, Role.CATEGORY)}."
        raise InputError(f"Column {name!r}: {error} {other_way}") from None


def _holds_numbers(amounts: Amounts) -> bool:
    if amounts.is_padded or np.isnan(amounts.values).all():
        return False
    if not amounts.strays:
        return True
    distinct = np.unique(amounts.values[~np.isnan(amounts.values)])
    return len(distinct) >= max(ROWS_TO_TRUST_A_PATTERN, _NUMBERS_FOR_A_STRAY * len(amounts.strays))


def _number_column(name: str, amounts: Amounts) -> TypedColumn:
    notes = list(amounts.notes)
    if amounts.strays:
        notes.append(
            f"has {preview(amounts.strays, 3)} among its numbers, read as missing; "
            f"{role_option(name, Role.CATEGORY)} keeps every value."
        )
    return TypedColumn(Role.NUMBER, amounts.values, amounts.unit, notes=tuple(notes))


def _of_numbers(name: str, column: Column, amounts: Amounts) -> TypedColumn:
    typed = _number_column(name, amounts)
    known = amounts.values[np.isfinite(amounts.values)]
    if amounts.unit or not len(known) or (known != np.floor(known)).any():
        return typed
    if known.min() >= 0 and known.max() <= 1 and not np.isinf(amounts.values).any():
        return _of_truth_values(column, amounts.values)
    if _holds_ids(name, column, by_chance=len(known) < ROWS_TO_TRUST_A_PATTERN):
        return _of_ids(column.spelt.respelt(lambda cell: "" if cell.lower() in GAPS_AMONG_NUMBERS else cell))
    if is_running_number(known):
        note = f"is a running number, and is left out; {role_option(name, Role.NUMBER)} keeps it."
        return replace(typed, role=Role.IGNORED, notes=(note,))
    return typed


def _of_truth_values(column: Column, values: np.ndarray) -> TypedColumn:
    """0 and 1 are spelt so, whether they came as 1.0 or as 1. Words such as "yes" stay words."""
    if column.plain_numbers(".") is None:
        words = column.spelt.respelt(lambda cell: "" if cell.lower() in GAPS_AMONG_NUMBERS else cell)
        if any(map(str.isalpha, words.names)):
            return _flag_column(_as_flag(words) or words)
    codes = np.where(np.isnan(values), -1, values).astype(np.int8)
    seen = ["0" if (codes == 0).any() else "", "1" if (codes == 1).any() else ""]
    return _flag_column(Categories.of(seen, codes))


def _flag_column(flag: Categories) -> TypedColumn:
    return TypedColumn(Role.FLAG, flag, is_tick=len(flag.names) == 1)


def _holds_ids(name: str, column: Column, by_chance: bool = False) -> bool:
    """Under a name such as "user", values are ids if none repeats, unless that may be so `by_chance`."""
    if not column_names.names_ids(name):
        return False
    return column_names.surely_names_ids(name) or (not by_chance and column.is_unique())


def _of_ids(categories: Categories) -> TypedColumn:
    """Ids that do not name the rows. Those of a few shops or sites are categories, and never amounts."""
    if _is_mostly_unique(categories) or categories.counts().mean() <= _ROWS_FOR_AN_ID:
        return TypedColumn(Role.IGNORED, categories, reason=OF_IDS)
    return TypedColumn(Role.CATEGORY, categories)


def _of_words(name: str, column: Column, reader: AmountReader) -> TypedColumn:
    spelt = column.spelt
    na_is_a_gap = "NA" in spelt.names and reader.has_na_among_numbers
    categories = without_gaps(spelt, na_is_a_gap)
    if (flag := _as_flag(categories)) is not None:
        return _flag_column(flag)
    if _holds_dates(categories):
        return TypedColumn(Role.DATE, categories, reason="of dates")
    if _holds_ids(name, column):
        return _of_ids(categories)
    if len(categories.names) > FEW_CATEGORIES and _is_mostly_unique(categories):
        reason = f"of text that seldom repeats, such as {categories.names[0][:30]!r}"
        return TypedColumn(Role.TEXT, categories, reason=reason)
    notes = []
    if gaps := sorted(set(spelt.names) - set(categories.names)):
        note = f"has {preview(gaps)}, read as missing; {role_option(name, Role.CATEGORY)} keeps it."
        notes.append(note if "NA" in gaps and not na_is_a_gap else Detail(note))
    if alike := _differing_in_case(categories.names):
        notes.append(f"has {preview(alike)}, which differ only in letter case and are kept apart.")
    return TypedColumn(Role.CATEGORY, categories, notes=tuple(notes))


def _mostly_numbers_notes(name: str, typed: TypedColumn, amounts: Amounts) -> list[str]:
    """A column with many different numbers is seldom meant as words."""
    known = amounts.values[~np.isnan(amounts.values)]
    is_varied = 2 * len(known) > len(amounts.values) and len(np.unique(known)) > FEW_CATEGORIES
    if typed.role not in (Role.CATEGORY, Role.TEXT) or not is_varied:
        return []
    cause = f"{preview(amounts.strays, 3)} among its numbers" if amounts.strays else "codes such as 007"
    outcome = "left out" if typed.role is Role.TEXT else "taken for categories"
    return [f"has {cause}, so it is {outcome}; {role_option(name, Role.NUMBER)} reads it as amounts."]


def without_gaps(spelt: Categories, na_is_a_gap: bool = False) -> Categories:
    """Words such as ``N/A`` and ``?`` are missing. ``NA`` is too, unless it stands among codes such as EU."""
    others = [name for name in spelt.names if name.lower() not in GAPS]
    are_codes = not na_is_a_gap and len(others) > 1 and all(map(_is_code, others))
    kept = {*others, "NA"} if are_codes else set(others)
    return spelt.respelt(lambda name: name if name in kept else "")


def _is_code(name: str) -> bool:
    return name.isalpha() and name.isupper() and len(name) in _CODE_LETTERS and truth_of(name) is None


def _as_flag(categories: Categories) -> Categories | None:
    """One spelling for true and one for false; or a box that is ticked with one word, or left blank."""
    if len(categories.names) == 1:
        return categories.respelt(_as_pandas_spells)
    truths = {name: truth_of(name) for name in categories.names[: FEW_CATEGORIES + 1]}
    if set(truths.values()) != {0.0, 1.0}:
        return None
    # "F" and "N" may be the initials of anything, unless their own opposite stands beside them.
    initials = {name[0].lower() for name in truths}
    if any(len(name) == 1 and name.isalpha() for name in truths) and initials not in ({"t", "f"}, {"y", "n"}):
        return None
    rarest_first = [categories.names[at] for at in np.argsort(categories.counts(), kind="stable")]
    spelling = {truths[name]: _as_pandas_spells(name) for name in rarest_first}
    return categories.respelt(lambda name: spelling[truths[name]])


def _as_pandas_spells(name: str) -> str:
    """R's TRUE and JSON's true are True in a DataFrame, and must give the same rules."""
    return name.capitalize() if name.lower() in ("true", "false") else name


def _holds_dates(categories: Categories) -> bool:
    dates = sum(map(is_date, categories.names))
    return dates > 0 and dates >= _SHARE_OF_DATES * len(categories.names)


def _is_mostly_unique(categories: Categories) -> bool:
    """Whether most rows with a value share it with no other row."""
    counts = categories.counts()
    return bool(2 * np.count_nonzero(counts == 1) > counts.sum())


def _differing_in_case(names: tuple[str, ...]) -> list[str]:
    first_spelling: dict[str, str] = {}
    for name in names:
        if (other := first_spelling.setdefault(name.casefold(), name)) != name:
            return [other, name]
    return []


def _is_constant(values: np.ndarray | Categories) -> bool:
    """One value in every row, or none in any."""
    if isinstance(values, Categories):
        return bool((values.codes == values.codes[0]).all())
    return bool((values == values[0]).all() or np.isnan(values).all())
