"""Dense and sparse ARFF, with the label columns that Mulan's XML or MEKA's relation name marks."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import arff
import numpy as np
from scipy import sparse

from neotag.errors import InputError
from neotag.io.layout import SharedName
from neotag.io.source import FilePath, Source, parsing, reading
from neotag.labels import counted, preview, spell
from neotag.problems import columns
from neotag.problems.clusters import Clusters, group_pairs
from neotag.problems.values import fault_of, to_float
from neotag.problems.vectors import Vectors, vectors_from_matrix

_ATTRIBUTE = re.compile(r"""(?i)@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""")


def read_arff(
    source: Source,
    label_xml: FilePath | None,
    id_column: str | None,
    truth_column: str | None,
    ignore_columns: Sequence[str],
) -> Vectors:
    content, matrix, texts = _parse(source, [id_column or "id", truth_column])
    names = [name for name, _ in content["attributes"]]
    kinds = [kind for _, kind in content["attributes"]]
    notes: list[str] = []

    def find(name: str | None) -> int | None:
        found = None if name is None else columns.find_column(names, [columns.plain(name)])
        if isinstance(name, SharedName):
            name.found |= found is not None
        elif found is None and name not in (None, "none"):
            raise InputError(f"There is no attribute {name!r}; the attributes are {preview(names, 8)}.")
        return found

    def spelt(at: int) -> list[str | None]:
        return texts[at] if at in texts else [f"{value:.17g}" for value in _dense_column(matrix, at)]

    labels = _label_columns(source, label_xml, content["relation"], names, notes)
    ignored = {*labels, *map(find, ignore_columns)}
    words = [at for at in range(len(names)) if at not in ignored and not _is_numeric(kinds[at])]
    item, truth = find(id_column), find(truth_column)
    if item is None and id_column != "none":
        item = next((at for at in words if kinds[at] == "STRING" and at != truth), None)
        if item is not None:
            notes.append(f"The attribute {names[item]!r} holds the ids; --id-column names another.")
    last = len(names) - 1
    is_class = isinstance(kinds[last], list) and (
        last in words or columns.plain(names[last]) in columns.TRUTH
    )
    if truth_column is None and not labels and is_class and last not in (item, *ignored):
        truth = last
        notes.append(f"The attribute {names[last]!r} serves as the truth, and is not a feature.")
    if unusable := [at for at in words if at not in (item, truth)]:
        raise InputError(
            f"The attribute {names[unusable[0]]!r} is not numeric; leave it out with --ignore-column."
        )
    features = [at for at in range(len(names)) if at not in ignored and at not in (item, truth)]
    if not labels and (nominal := [names[at] for at in features if isinstance(kinds[at], list)]):
        notes.append(
            f"Used {counted(len(nominal), 'nominal attribute')} as features ({preview(nominal, 3)}); "
            "if they are labels, name Mulan's XML with --label-xml."
        )
    ids: list[Any] = spell(range(matrix.shape[0])) if item is None else spelt(item)
    used = sorted([*features, *labels])
    _refuse_missing(matrix[:, used], [names[at] for at in used])
    vectors = vectors_from_matrix(matrix[:, features], ids, [names[at] for at in features], notes)
    if truth is not None:
        return replace(vectors, truth=group_pairs(zip(ids, spelt(truth), strict=True)))
    holders = {
        names[at]: tuple(ids[row] for row in np.flatnonzero(_dense_column(matrix, at) > 0)) for at in labels
    }
    return replace(vectors, truth=Clusters({name: held for name, held in holders.items() if held}) or None)


def _refuse_missing(matrix: Any, names: Sequence[str]) -> None:
    if np.isfinite(matrix.data if sparse.issparse(matrix) else matrix).all():
        return
    cells = sparse.coo_array(matrix)
    at = np.isfinite(cells.data).argmin()
    raise InputError(
        f"Data row {cells.row[at] + 1}, attribute {names[cells.col[at]]!r} is {fault_of(cells.data[at])}."
    )


def _is_numeric(kind: Any) -> bool:
    return None not in map(to_float, kind) if isinstance(kind, list) else kind != "STRING"


def _dense_column(matrix: Any, at: int) -> np.ndarray:
    return matrix[:, [at]].toarray().ravel() if sparse.issparse(matrix) else matrix[:, at]


def _tidied(lines: Iterable[str], as_text: Sequence[str | None]) -> Iterator[str]:
    """Lines for liac-arff, which cuts the decimals off an integer, and knows no tabs or dates."""
    labels = {columns.plain(name) for name in as_text if name}
    for line in lines:
        line = line.strip()
        if declared := _ATTRIBUTE.match(line):
            name, kind = declared[1], re.sub(r"\s+%[^}'\"]*$", "", declared[2])
            if kind.startswith("{") and not kind.endswith("}"):
                raise InputError(f"The values of the attribute {name} lack their closing brace.")
            kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", kind)
            is_label = kind == "numeric" and columns.plain(name.strip("'\"")) in labels
            line = f"@attribute {name} {'string' if is_label or kind.lower().startswith('date') else kind}"
        yield re.sub(r"(?i)^@relation\s+(?!['\"])(.*)", r"@relation '\1'", line)


def _parse(
    source: Source, as_text: Sequence[str | None]
) -> tuple[dict[str, Any], Any, dict[int, list[str | None]]]:
    """The header, the numbers (NaN where missing), and the text of each nominal or string attribute."""
    data = (line for line in map(str.strip, source.lines()) if line and line[0] not in "@%")
    is_sparse = next(data, "").startswith("{")
    with parsing("ARFF"):
        content = arff.load(
            _tidied(source.lines(), as_text), return_type=arff.LOD_GEN if is_sparse else arff.DENSE_GEN
        )
    kinds = [kind for _, kind in content["attributes"]]
    # A sparse row leaves out zeros and first nominal values. A 0/1 attribute needs no text.
    defaults = {
        at: kind[0] if isinstance(kind, list) else "0"
        for at, kind in enumerate(kinds)
        if kind not in ("NUMERIC", ["0", "1"])
    }
    numeric = list(map(_is_numeric, kinds))
    texts: dict[int, list[str | None]] = {at: [] for at in defaults}
    values, indices, pointers = array("d"), array("i"), [0]
    with parsing("ARFF"):
        try:
            for row in content["data"]:
                cells = defaults | row if is_sparse else dict(enumerate(row))
                for at, column in texts.items():
                    column.append(cells[at])
                    cells[at] = cells[at] if numeric[at] else 0
                values.extend(np.nan if value is None else float(value) for value in cells.values())
                indices.extend(cells if is_sparse else ())
                pointers.append(len(values))
        except arff.ArffException as error:
            fault = re.sub(r",? (at|in) line -?\d+", "", str(error.message).replace("%d", "0"))[:120].rstrip(
                "."
            )
            raise InputError(f"Data row {len(pointers)} cannot be read: {fault}.") from None
    shape = len(pointers) - 1, len(kinds)
    if is_sparse:
        return (
            content,
            sparse.csr_array((np.array(values), np.array(indices), np.array(pointers, "i")), shape),
            texts,
        )
    return content, np.frombuffer(values).reshape(shape), texts


def _label_columns(
    source: Source, label_xml: FilePath | None, relation: str, names: list[str], notes: list[str]
) -> list[int]:
    if label_xml is None:
        # Mulan keeps one XML for name.arff, name-train.arff and name-test.arff.
        stem = re.sub(r"(?i)\.arff(\.gz)?$", "", source.path.name)
        stems = (stem, re.sub(r"[-_](train|test)$", "", stem))
        beside = (source.path.with_name(each + suffix) for each in stems for suffix in (".xml", ".XML"))
        label_xml = next((path for path in beside if path.is_file()), None)
    if label_xml is not None:
        with reading(label_xml) as xml:
            labels = [element.get("name") for element in xml.xml().findall(".//{*}label")]
            if not labels:
                raise InputError("The XML names no label.")
            if unknown := [label for label in labels if label not in names]:
                raise InputError(f"The XML names labels that are not attributes: {preview(unknown)}.")
        found = sorted({names.index(label) for label in labels})
    elif meka := re.search(r"-C\s+(-?\d{1,9})", relation):
        count, everything = int(meka[1]), list(range(len(names)))
        found = everything[:count] if count >= 0 else everything[count:]
    else:
        return []
    notes.append(f"Took {counted(len(found), 'label column')} as the truth, and not as features.")
    return found
