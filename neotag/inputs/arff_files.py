"""What the attributes of an ARFF file are: features or tags, ids, a class, or labels."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from neotag.data import column_names
from neotag.data.plausibility import doubtful_features
from neotag.data.sheet import NONE, find_named
from neotag.data.values import as_labels, encode, fault_of, to_float
from neotag.errors import InputError, named
from neotag.io.arff_parser import parse_arff
from neotag.io.layout import option
from neotag.io.source import FilePath, Source, reading
from neotag.labels import counted, preview
from neotag.notes import Detail
from neotag.problems.clusters import Clusters, group_pairs
from neotag.problems.tags import TagTable, tags_from_pairs
from neotag.problems.vectors import Vectors, vectors_from_matrix


class Arff:
    """A file whose attributes have been given their roles. `rest` are those without one."""

    def __init__(
        self,
        source: Source,
        label_xml: FilePath | None,
        id_column: str | None,
        class_column: str | None,
        ignore_columns: Sequence[str],
    ) -> None:
        self.source = source
        self.contents = parse_arff(source, [id_column or "id", class_column])
        self.names = names = self.contents.names
        ignored = {find_named(names, name) for name in ignore_columns}
        self.labels = [
            at for at in _label_columns(source, label_xml, self.contents.relation, names) if at not in ignored
        ]
        item = find_named(names, id_column)
        self.truth = find_named(names, class_column)
        self.rest = sorted(set(range(len(names))) - {*ignored, *self.labels, item, self.truth})
        if (
            item is None
            and id_column != NONE
            and (item := next(filter(self._holds_ids, self.rest), None)) is not None
        ):
            source.notes.append(
                Detail(f"The attribute {names[item]!r} holds the ids; {named('id_column')} names another.")
            )
            self.rest.remove(item)
        self.guessed_truth = self._class() if class_column is None and not self.labels else None
        rows = self.contents.matrix.shape[0]
        self.ids: list[Any] = source.row_ids(rows) if item is None else self.contents.spelt(item)
        self.used = [] if item is None else [f"ids: {names[item]!r}"]

    def _holds_ids(self, at: int) -> bool:
        """A string attribute, or a nominal one with a word for each row."""
        cells = [] if self.contents.is_numeric(at) else self.contents.spelt(at)
        return self.contents.kinds[at] == "STRING" or len(set(cells)) == len(cells) > 2

    def _class(self) -> int | None:
        """A nominal attribute that is named like a class, or is the last and holds words."""
        kinds = self.contents.kinds
        nominal = [at for at in self.rest if isinstance(kinds[at], list)]
        flags = set(filter(self.contents.is_flag, nominal))
        # Among many flags, one that is called "class" or has the values yes and no is a flag like the others.
        odd = [at for at in nominal if at not in flags or len(flags) < 2]
        called_so = (
            at for at in reversed(nominal) if column_names.plain(self.names[at]) in column_names.TRUTH
        )
        last = len(kinds) - 1
        found = next((at for at in called_so if at in odd or at == last), None)
        return last if found is None and last in odd and None in map(to_float, kinds[last]) else found

    def _record(self, **roles: Sequence[int]) -> None:
        for role, places in roles.items():
            if len(places) > 3:
                self.used.append(f"{role}: {counted(len(places), 'attribute')}")
            elif places:
                self.used.append(f"{role}: {preview([self.names[at] for at in places])}")
        self.source.record(parts="; ".join(self.used))

    def _numbers(self, places: Sequence[int]) -> Any:
        matrix = self.contents.matrix[:, list(places)]
        if np.isfinite(matrix.data if sparse.issparse(matrix) else matrix).all():
            return matrix
        cells = sparse.coo_array(matrix)
        at = np.isfinite(cells.data).argmin()
        name = self.names[places[cells.col[at]]]
        raise InputError(f"Data row {cells.row[at] + 1}, attribute {name!r} is {fault_of(cells.data[at])}.")

    def classes(self) -> Clusters:
        """The members of each class or label; none if the file has neither."""
        if (truth := self.guessed_truth if self.truth is None else self.truth) is not None:
            self._record(classes=[truth])
            return group_pairs(zip(self.ids, self.contents.spelt(truth), strict=True))
        self._record(labels=self.labels)
        held = sparse.csc_array(self._numbers(self.labels) > 0)
        members = zip(self.labels, np.split(held.indices, held.indptr[1:-1]), strict=False)
        return Clusters(
            {self.names[at]: tuple(self.ids[row] for row in rows) for at, rows in members if len(rows)}
        )

    def vectors(self) -> Vectors:
        notes = self.source.notes
        features = [at for at in self.rest if at != self.guessed_truth]
        names = [self.names[at] for at in features]
        if words := [at for at in features if not self.contents.is_numeric(at)]:
            raise InputError(
                f"The attribute {self.names[words[0]]!r} is not numeric; leave it out with "
                f"{option('ignore_columns')}."
            )
        if self.labels:
            notes.append(
                Detail(f"Took {counted(len(self.labels), 'label column')} as the truth, and not as features.")
            )
        elif nominal := [self.names[at] for at in features if isinstance(self.contents.kinds[at], list)]:
            notes.append(
                f"Used {counted(len(nominal), 'nominal attribute')} as features ({preview(nominal, 3)}); "
                f"name a class with {named('truth_column')}, or labels with Mulan's XML and "
                f"{named('label_xml')}."
            )
        if self.guessed_truth is not None:
            name = self.names[self.guessed_truth]
            notes.append(
                Detail(
                    f"The attribute {name!r} serves as the truth, and is not a feature; see "
                    f"{named('truth_column')}."
                )
            )
        vectors = vectors_from_matrix(self._numbers(features), self.ids, names)
        self._record(features=features)
        if not (truth := self.classes()):
            for at, role in doubtful_features(vectors.values, names).items():
                naming = named("id_column" if role == "ids" else "truth_column", names[at])
                notes.append(f"The attribute {names[at]!r} is a feature; if it holds {role}, pass {naming}.")
        return replace(vectors, truth=truth or None, features=tuple(names))

    def tags(self) -> TagTable:
        """Flags, counts and ``name=value`` for other nominal attributes; without any, the labels."""
        contents = self.contents
        # A class is no tag, or it would describe itself.
        named_class = (
            self.guessed_truth is not None
            and column_names.plain(self.names[self.guessed_truth]) in column_names.TRUTH
        )
        rest = [at for at in self.rest if not (named_class and at == self.guessed_truth)]
        numbers = sparse.coo_array(contents.matrix)
        # Beside measurements, whole numbers are measurements too, and no counts.
        has_fractions = np.isin(numbers.col[(numbers.data % 1 > 0) | (numbers.data < 0)], rest).any()
        measured = set(numbers.col[~np.isin(numbers.data, (0, 1))].tolist() if has_fractions else ())
        flags = [
            at
            for at in rest
            if contents.is_flag(at) or (contents.kinds[at] == "NUMERIC" and at not in measured)
        ]
        nominal = [at for at in rest if isinstance(contents.kinds[at], list) and not contents.is_flag(at)]
        if left_out := [self.names[at] for at in sorted(set(self.rest) - {*flags, *nominal})]:
            self.source.notes.append(
                f"Left out {counted(len(left_out), 'attribute')} of measurements, text or classes: "
                f"{preview(left_out, 3)}."
            )
        if self.labels:
            role = "clusters, and not as tags" if flags or nominal else "tags"
            self.source.notes.append(
                Detail(f"Took {counted(len(self.labels), 'label column')} as the {role}.")
            )
        has_own_tags = bool(flags or nominal)
        flags = flags if has_own_tags else self.labels
        rows, places = sparse.coo_array(self._numbers(flags) > 0).coords
        pairs = [
            (row, f"{self.names[at]}={text}")
            for at in nominal
            for row, text in enumerate(contents.spelt(at))
            if text
        ]
        categories, codes = encode([tag for _, tag in pairs], "tag")
        tags = as_labels([*(self.names[at] for at in flags), *categories], "tag")
        coordinates = (
            np.append(rows, np.array([row for row, _ in pairs], int)),
            np.append(places, codes + len(flags)),
        )
        table = tags_from_pairs(as_labels(self.ids, "id"), np.arange(len(self.ids)), tags, coordinates)
        self._record(tags=flags + nominal)
        has_classes = self.truth is not None or named_class or (self.labels and has_own_tags)
        return replace(table, clusters=self.classes()) if has_classes else table


def _label_columns(source: Source, label_xml: FilePath | None, relation: str, names: list[str]) -> list[int]:
    if label_xml is None:
        # Mulan keeps one XML for name.arff, name-train.arff, name-sparse-test.arff and the like.
        stems = [source.name.rpartition("/")[2][: -len(".arff")]]
        while (shorter := re.sub(r"(?i)[-_](train|test|sparse)\d*$", "", stems[-1])) != stems[-1]:
            stems.append(shorter)
        beside = (source.path.with_name(each + suffix) for each in stems for suffix in (".xml", ".XML"))
        label_xml = next((path for path in beside if path.is_file()), None)
    if label_xml is None:
        count = int(meka[1]) if (meka := re.search(r"-C\s+(-?\d{1,9})", relation)) else 0
        return list(range(len(names))[:count] if count >= 0 else range(len(names))[count:])
    with reading(label_xml) as xml:
        labels = [element.get("name", "") for element in xml.xml().findall(".//{*}label")]
        labels = [label if label in names else label.replace("\\", "") for label in labels]
        if not labels:
            raise InputError("The XML names no label.")
        if unknown := [label for label in labels if label not in names]:
            raise InputError(f"The XML names labels that are not attributes: {preview(unknown)}.")
    return sorted({names.index(label) for label in labels})
