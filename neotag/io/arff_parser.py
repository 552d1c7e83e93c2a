"""Dense and sparse ARFF as a matrix, through liac-arff."""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import arff
import numpy as np
from scipy import sparse

from neotag.data import column_names
from neotag.data.cells import TRUTH_VALUES
from neotag.data.values import to_float
from neotag.errors import InputError
from neotag.io.source import Source, parsing

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_VALUE = re.compile(rf"{_QUOTED}|[^\s,]+")


@dataclass(frozen=True)
class Contents:
    """What an ARFF file holds.

    Attributes
    ----------
    kinds : "NUMERIC", "STRING", or the values of a nominal attribute.
    matrix : the numbers, with NaN where one is missing, and 0 for an attribute of words.
    texts : the cells of each string attribute, and of each nominal one with other values than 0 and 1.
    """

    relation: str
    names: list[str]
    kinds: list[Any]
    matrix: Any
    texts: dict[int, list[str | None]]

    def is_numeric(self, at: int) -> bool:
        return _numbers_of(self.kinds[at]) is not None

    def is_flag(self, at: int) -> bool:
        """Whether a nominal attribute has only 0 and 1, or yes and no."""
        numbers = _numbers_of(self.kinds[at])
        return bool(numbers) and all(number in (0, 1) for number in (numbers or {}).values())

    def column(self, at: int) -> np.ndarray:
        return self.matrix[:, [at]].toarray().ravel() if sparse.issparse(self.matrix) else self.matrix[:, at]

    def spelt(self, at: int) -> list[str | None]:
        return self.texts.get(at) or [None if np.isnan(x) else f"{x:.17g}" for x in self.column(at)]


def _numbers_of(kind: Any) -> dict[str, Any] | None:
    """The number that each value of a nominal attribute stands for; None for an attribute of words."""
    if not isinstance(kind, list):
        return None if kind == "STRING" else {}
    numbers = {value: TRUTH_VALUES.get(str(value).lower(), to_float(value)) for value in kind}
    return None if None in numbers.values() else numbers


def _tidied(source: Source, as_text: Sequence[str | None], names: list[str]) -> Iterator[str]:
    """Lines for liac-arff. It cuts the decimals off an integer, and knows no dates, no escapes in a name,
    and no spaces between values. The attributes' names are added to `names`.
    """
    labels = {column_names.plain(name) for name in as_text if name}
    for line in map(str.strip, source.lines()):
        if declared := _ATTRIBUTE.match(line):
            name = declared[1]
            kind = re.sub(r"\s+%[^}'\"]*$", "", declared[2])
            names.append(re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] in "'\"" else name)
            if kind.startswith("{") and not kind.endswith("}"):
                raise InputError(f"The values of the attribute {name} lack their closing brace.")
            if kind.startswith("{") and "," not in kind:
                kind = "{" + ",".join(_VALUE.findall(kind[1:-1])) + "}"
            kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", kind)
            is_label = kind == "numeric" and column_names.plain(names[-1]) in labels
            kind = "string" if is_label or kind.lower().startswith("date") else kind
            yield f"@attribute a{len(names)} {kind}"
        elif line.lower().startswith("@relation"):
            yield "@relation '" + re.sub(r"['\"\\]", "", line[9:]) + "'"
        elif line[:1] not in "@%{" and line.count(",") < len(names) - 1:
            yield ",".join(_VALUE.findall(line))
        else:
            yield line


def parse_arff(source: Source, as_text: Sequence[str | None]) -> Contents:
    """The attributes in `as_text` keep their spelling, even if they are numeric."""
    data = (line for line in map(str.strip, source.lines()) if line and line[0] not in "@%")
    is_sparse = next(data, "").startswith("{")
    names = list[str]()
    with parsing("ARFF"):
        content = arff.load(
            _tidied(source, as_text, names), return_type=arff.LOD_GEN if is_sparse else arff.DENSE_GEN
        )
    kinds = [kind for _, kind in content["attributes"]]
    # A sparse row leaves out zeros and first nominal values. A 0/1 attribute needs no text.
    defaults = {
        at: kind[0] if isinstance(kind, list) else "0"
        for at, kind in enumerate(kinds)
        if kind not in ("NUMERIC", ["0", "1"])
    }
    numbers = {at: _numbers_of(kinds[at]) for at in defaults}
    texts: dict[int, list[str | None]] = {at: [] for at in defaults}
    values = array("d")
    indices = array("i")
    pointers = [0]
    with parsing("ARFF"):
        try:
            for row in content["data"]:
                cells = defaults | row if is_sparse else dict(enumerate(row))
                for at, column in texts.items():
                    column.append(cells[at])
                    cells[at] = 0 if (own := numbers[at]) is None else own.get(cells[at])
                values.extend(np.nan if value is None else float(value) for value in cells.values())
                indices.extend(cells if is_sparse else ())
                pointers.append(len(values))
        except arff.ArffException as error:
            fault = re.sub(r",? (at|in) line -?\d+", "", str(error.message).replace("%d", "0"))
            raise InputError(f"Data row {len(pointers)} cannot be read: {fault[:120].rstrip('.')}.") from None
    shape = len(pointers) - 1, len(kinds)
    matrix: Any = np.array(values)
    matrix = (
        sparse.csr_array((matrix, np.array(indices), np.array(pointers, "i")), shape)
        if is_sparse
        else matrix.reshape(shape)
    )
    return Contents(content["relation"], names, kinds, matrix, texts)
