"""Matrix files: NumPy's .npy and .npz, SciPy's sparse .npz, and Matrix Market."""

import io
import math
import zipfile
from typing import IO, Any

import numpy as np
from scipy import sparse

from neotag.errors import InputError, TooLargeError
from neotag.io.source import Source, parsing
from neotag.labels import preview
from neotag.problems.values import check_shape

SUFFIXES = (".npy", ".npz", ".mtx", ".mm")
# A sparse file can claim any number of empty rows, each of which costs memory.
FREE_ROWS, ROWS_FOR_AN_ENTRY = 1_000_000, 100


def read_matrix(source: Source) -> Any:
    """A dense or sparse array. What the file claims is checked before anything is allocated."""
    if source.suffix == ".npy":
        with parsing(".npy"):
            if source.zipped:
                content = source.content()
                return _read_array(io.BytesIO(content), len(content))
            with source.binary() as stream:
                return _read_array(stream, source.size)
    if source.suffix == ".npz":
        with parsing(".npz"):
            return _read_npz(source.archive())
    with parsing("Matrix Market"):
        return _read_matrix_market("\n".join([*source.text().lstrip().splitlines(), ""]).encode())


def _check_array_header(stream: IO[bytes], size: int) -> None:
    version = np.lib.format.read_magic(stream)
    read_header = (
        np.lib.format.read_array_header_1_0 if version[0] == 1 else np.lib.format.read_array_header_2_0
    )
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError("The array holds pickled Python objects, which are never read; save plain numbers.")
    if math.prod(shape) * max(dtype.itemsize, 1) > size:
        raise TooLargeError(f"The header claims the shape {shape}, more than the file holds.")


def _read_array(stream: IO[bytes], size: int) -> np.ndarray:
    _check_array_header(stream, size)
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def _read_npz(content: io.BytesIO) -> Any:
    with zipfile.ZipFile(content) as archive:
        for member in archive.infolist():
            with archive.open(member) as stream:
                _check_array_header(stream, member.file_size)
    content.seek(0)
    with np.load(content, allow_pickle=False) as arrays:
        if len(arrays.files) == 1:
            return arrays[arrays.files[0]]
        if not {"format", "shape", "data"} <= set(arrays.files):
            raise InputError(
                f"Expected one array, or a matrix from scipy.sparse.save_npz, not {preview(arrays.files)}."
            )
        shape = arrays["shape"].tolist()
        _check_claim(shape[0], shape[-1], arrays["data"].size)
    content.seek(0)
    matrix = sparse.load_npz(content)
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)  # an index out of range would crash SciPy's C code
    return matrix


def _read_matrix_market(content: bytes) -> Any:
    from scipy.io import mminfo, mmread

    rows, columns, entries, storage, *_ = mminfo(io.BytesIO(content))
    entries = entries if storage == "coordinate" else rows * columns
    if entries > len(content):
        raise TooLargeError(f"The header claims {entries:,} entries, more than the file holds.")
    _check_claim(rows, columns, entries)
    if 0 in (rows, columns):
        raise InputError("The matrix is empty.")
    return mmread(io.BytesIO(content), spmatrix=False)


def _check_claim(rows: int, columns: int, entries: int) -> None:
    check_shape(rows, columns)
    if rows > FREE_ROWS + ROWS_FOR_AN_ENTRY * entries:
        raise TooLargeError(
            f"The header claims {rows:,} rows for {entries:,} entries; the limit is {FREE_ROWS:,} rows "
            f"and {ROWS_FOR_AN_ENTRY} more for each entry."
        )
