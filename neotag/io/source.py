"""Opening an input file: gzip, encoding, limits on size, and errors that name the file."""

import gzip
import io
import json
import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias, cast

from neotag.errors import InputError, TooLargeError

FilePath: TypeAlias = str | os.PathLike[str]

MAX_FILE_BYTES = 8 * 10**9
MAX_DOCUMENT_BYTES = 2 * 10**9
MAX_LINE_CHARACTERS = 50_000_000
# No deflate stream expands further than this.
_GZIP_RATIO = 1032
_UNREAD_FORMATS = {
    **dict.fromkeys(
        (".pkl", ".pickle", ".gpickle", ".joblib"), "pickles are never read, as they can run code"
    ),
    **dict.fromkeys((".xls", ".ods", ".numbers"), "save it as .xlsx or .csv"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".bz2", ".xz", ".7z", ".zst"), "unpack it first"),
    **dict.fromkeys((".parquet", ".feather", ".h5", ".hdf5", ".mat", ".rds", ".jsonl"), "save it as .csv"),
    **dict.fromkeys((".gexf", ".net", ".dot"), "save it as .graphml or .gml"),
}


class Source:
    """A file that can be read more than once. `suffix` is in lower case, and without ``.gz``."""

    def __init__(self, path: FilePath, encoding: str | None = None) -> None:
        self.path = Path(path).expanduser()
        self.zipped = self.path.suffix.lower() == ".gz"
        self.suffix = (self.path.with_suffix("") if self.zipped else self.path).suffix.lower()
        self.encoding = encoding or "utf-8"
        try:
            "".encode(self.encoding)
        except LookupError:
            raise InputError(f"There is no encoding {encoding!r}; try cp1252 or utf-16.") from None
        if self.suffix in _UNREAD_FORMATS:
            raise InputError(f"This kind of file is not read: {_UNREAD_FORMATS[self.suffix]}.")
        self._piped = None
        if not self.path.is_file():  # a pipe can be read only once
            with self.path.open("rb") as stream:
                self._piped = b"".join(_blocks(stream, MAX_DOCUMENT_BYTES))
        self.size = self.path.stat().st_size if self._piped is None else len(self._piped)
        if self.size == 0:
            raise InputError("The file is empty.")
        self.check_size(MAX_FILE_BYTES)

    def check_size(self, limit: int) -> None:
        if self.size > limit:
            raise _too_large(limit)
        if self.zipped and self.size * _GZIP_RATIO > limit:
            with self.binary() as stream:
                for _ in _blocks(stream, limit):
                    pass

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") if self._piped is None else io.BytesIO(self._piped) as stream:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=stream) if self.zipped else stream)

    def lines(self) -> Iterator[str]:
        """The lines with their ends, whichever system wrote them."""
        with self.binary() as stream, io.TextIOWrapper(stream, self.encoding, newline="") as text:
            line = text.readline(MAX_LINE_CHARACTERS).removeprefix("\ufeff")
            while line:
                if len(line) >= MAX_LINE_CHARACTERS - 1:
                    raise TooLargeError(f"A line is past the limit of {MAX_LINE_CHARACTERS:,} characters.")
                yield line
                line = text.readline(MAX_LINE_CHARACTERS)

    def content(self) -> bytes:
        """The whole file, for formats that are parsed in one piece."""
        self.check_size(MAX_DOCUMENT_BYTES)
        with self.binary() as stream:
            return stream.read()

    def text(self) -> str:
        text = self.content().decode(self.encoding).removeprefix("\ufeff")
        if not text or text.isspace():
            raise InputError("The file is empty.")
        return text

    def json(self, *, numbers_as_text: bool = False) -> Any:
        number: Any = str if numbers_as_text else None
        text = self.text()
        try:
            content = json.loads(
                text, object_pairs_hook=_without_repeats, parse_int=number, parse_float=number
            )
            if (
                "\\ud" in text or "\\uD" in text
            ):  # half of a surrogate pair could be neither printed nor saved
                json.dumps(content, ensure_ascii=False).encode()
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"This is not valid JSON: {error}.") from None
        return content

    def xml(self) -> Any:
        """The root element. XML names its own encoding."""
        from defusedxml import DefusedXmlException, ElementTree

        content = self.content()
        try:
            return ElementTree.fromstring(content if self.encoding == "utf-8" else self.text())
        except DefusedXmlException:
            raise InputError("The XML declares entities, which are never expanded.") from None
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(f"This is not valid XML: {error}.") from None

    def archive(self) -> io.BytesIO:
        """The bytes of a zip archive (.xlsx, .npz), if they unpack to no more than the limit."""
        content = io.BytesIO(self.content())
        with zipfile.ZipFile(content) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_DOCUMENT_BYTES:
                raise _too_large(MAX_DOCUMENT_BYTES)
        content.seek(0)
        return content


def _blocks(stream: IO[bytes], limit: int) -> Iterator[bytes]:
    while block := stream.read(1 << 20):
        if (limit := limit - len(block)) < 0:
            raise TooLargeError("The content is past the limit on size: 8 GB for a table, otherwise 2 GB.")
        yield block


def _too_large(limit: int) -> TooLargeError:
    return TooLargeError(f"The content is past the limit of {limit / 1e9:g} GB for this kind of file.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"The key {key!r} appears more than once in one object.")
    return content


@contextmanager
def reading(path: FilePath, encoding: str | None = None) -> Iterator[Source]:
    """Open a source. Whatever is wrong with it leaves the block as an `InputError` that names it."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file, not a value of type {type(path).__name__}.")
    try:
        yield Source(path, encoding)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except UnicodeError:
        raise InputError(
            f"{path}: The text is not {encoding or 'UTF-8'}; name its encoding with --encoding, "
            "such as cp1252 or utf-16."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: The file is damaged, or is not what its suffix says ({error}).") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None
    except RecursionError:
        raise TooLargeError(f"{path}: The content is nested past the limit of 100 levels.") from None


@contextmanager
def parsing(format_name: str) -> Iterator[None]:
    """Around a library's parser, which may raise anything at all on a damaged file."""
    try:
        yield
    except (InputError, UnicodeError, RecursionError, MemoryError):
        raise
    except Exception as error:
        detail = str(error).split("\n")[0][:200].rstrip(".") or type(error).__name__
        raise InputError(f"This is not a valid {format_name} file: {detail}.") from error


def from_file(path: FilePath, notes: list[str] | tuple[str, ...]) -> tuple[str, ...]:
    """Notes that say which file they are about."""
    return tuple(f"{Path(path).name}: {note}" for note in dict.fromkeys(notes))
