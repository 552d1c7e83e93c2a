"""Matrix files: NumPy's .npy and .npz, SciPy's sparse .npz, and Matrix Market."""

import io
import math
import re
import zipfile
from collections.abc import Sequence
from types import SimpleNamespace
from typing import IO, Any

import numpy as np
from scipy import sparse

from neotag.data.values import check_shape
from neotag.errors import InputError, TooLargeError
from neotag.io.source import Source, parsing
from neotag.labels import preview

SUFFIXES = (".npy", ".npz", ".mtx", ".mm")
# A sparse file can claim any number of empty rows, each of which costs memory.
FREE_ROWS = 1_000_000
ROWS_FOR_AN_ENTRY = 100

# In an .npz file of several matrices, how the name of the one for each purpose starts.
ADJACENCY = ("adj", "graph")
FEATURES = ("attr", "feat", "node_feat", "x")
LABELS = ("label", "node_label", "y")
_CSR_PART = re.compile(r"(.+)[._](data|indices|indptr|shape)")


def read_matrix(source: Source, purpose: Sequence[str] = ()) -> Any:
    """A dense or sparse array. What the file claims is checked before anything is allocated."""
    if source.suffix == ".npy":
        with parsing(".npy"), source.binary() as stream:
            return _read_array(stream, source.size)
    if source.suffix == ".npz":
        with parsing(".npz"), zipfile.ZipFile(source.archive()) as archive:
            return _read_npz(source, archive, tuple(purpose))
    with parsing("Matrix Market"):
        return _read_matrix_market(source.text())


def _read_array(stream: IO[bytes], size: int) -> np.ndarray:
    formats = np.lib.format
    version = formats.read_magic(stream)
    read_header = formats.read_array_header_1_0 if version[0] == 1 else formats.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError("The array holds pickled Python objects, which are never read; save plain numbers.")
    if math.prod(shape) * max(dtype.itemsize, 1) > size:
        raise TooLargeError(f"The header claims the shape {shape}, more than the file holds.")
    stream.seek(0)
    # With only `read`, NumPy does not look past the unpacking for a file on disk.
    return formats.read_array(SimpleNamespace(read=stream.read), allow_pickle=False)


def _read_npz(source: Source, archive: zipfile.ZipFile, purpose: tuple[str, ...]) -> Any:
    members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}

    def array(name: str) -> np.ndarray:
        with archive.open(members[name]) as stream:
            return _read_array(stream, members[name].file_size)

    if {"format", "shape", "data"} <= set(members):
        shape = {name: array(name) for name in members}["shape"].tolist()
        check_claim(shape[0], shape[-1], array("data").size)
        return _checked(sparse.load_npz(source.archive()))
    # Others keep each CSR matrix as NAME.data, NAME.indices, NAME.indptr and NAME.shape, or with "_".
    parts: dict[str, dict[str, str]] = {}
    for member in members:
        name, part = split.groups() if (split := _CSR_PART.fullmatch(member)) else (member, "whole")
        parts.setdefault(name, {})[part] = member
    chosen = [name for name in parts if len(parts) == 1 or name.lower().startswith(purpose)]
    chosen = [name for name in chosen if "indptr" in parts[name]] or [n for n in chosen if "names" not in n]
    if len(chosen) != 1:
        raise InputError(
            f"It has the parts {preview(list(parts), 8)}; save the one to use with scipy.sparse.save_npz."
        )
    found = {part: array(member) for part, member in parts[chosen[0]].items()}
    source.record(parts=f"part {chosen[0]!r}")
    if "indptr" not in found:
        return next(iter(found.values()))
    rows, columns = found["shape"].tolist()
    check_claim(rows, columns, found["data"].size)
    return _checked(sparse.csr_array((found["data"], found["indices"], found["indptr"]), (rows, columns)))


def _checked(matrix: Any) -> Any:
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)  # an index out of range would crash SciPy's C code
    return matrix


def _read_matrix_market(text: str) -> Any:
    from scipy.io import mminfo, mmread

    banner, *lines = filter(None, map(str.strip, text.splitlines()))
    sizes, *entries = [line for line in lines if line[0] != "%"] or [""]
    _check_size_line(sizes, is_coordinate="coordinate" in banner.lower())
    rows, columns, count, storage, field, _ = mminfo(io.StringIO(f"{banner}\n{sizes}\n"))
    count = count if storage == "coordinate" else rows * columns
    if count > len(text):
        raise TooLargeError(f"The header claims {count:,} entries, more than the file holds.")
    check_claim(rows, columns, count)
    if storage == "coordinate" and count != len(entries):
        raise InputError(
            f"The size line {sizes!r} announces {count:,} entries, and the file has {len(entries):,}; "
            "the size line is missing or commented out, or the file is cut short."
        )
    if 0 in (rows, columns):
        raise InputError("The matrix is empty.")
    # SciPy reads a number up to the first character that it does not expect, and drops the rest: Fortran's
    # exponent in 1.5D-03, a decimal comma, or the decimals under a banner that says "integer".
    body = "\n".join([*entries, ""]).replace("D", "e").replace("d", "e")
    numbers = np.loadtxt(io.StringIO(body), ndmin=2, comments="%") if entries else np.empty((0, 3))
    if storage == "coordinate" and (
        (numbers[:, :2] % 1).any() or (field != "pattern" and numbers.shape[1] < 3)
    ):
        raise InputError("A Matrix Market entry is a row and a column, as whole numbers, and then a value.")
    banner = re.sub(r"(?i)\b(unsigned-)?integer\b", "real", banner)
    return mmread(io.BytesIO(f"{banner}\n{sizes}\n{body}".encode()), spmatrix=False)


def _check_size_line(line: str, is_coordinate: bool) -> None:
    counts = ["rows", "columns", "entries"] if is_coordinate else ["rows", "columns"]
    if len(line.partition("%")[0].split()) != len(counts):
        raise InputError(
            "The size line is missing or commented out: in Matrix Market, the first line without a % "
            f"gives the numbers of {', '.join(counts[:-1])} and {counts[-1]}."
        )


def check_claim(rows: int, columns: int, entries: int) -> None:
    check_shape(rows, columns)
    if rows > FREE_ROWS + ROWS_FOR_AN_ENTRY * entries:
        raise TooLargeError(
            f"The header claims {rows:,} rows for {entries:,} entries; the limit is {FREE_ROWS:,} rows "
            f"and {ROWS_FOR_AN_ENTRY} more for each entry."
        )
