"""Opening an input file: unpacking, encoding, limits on size, and errors and notes that name the file."""

import bz2
import gzip
import io
import json
import lzma
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath
from typing import IO, Any, TypeAlias

from neotag.data.origin import Origin
from neotag.errors import InputError, TooLargeError, named
from neotag.io.layout import check_layout
from neotag.labels import preview, spell
from neotag.notes import Detail, about

FilePath: TypeAlias = str | os.PathLike[str]

MAX_FILE_BYTES = 8 * 10**9
MAX_DOCUMENT_BYTES = 2 * 10**9
MAX_LINE_CHARACTERS = 50_000_000
_UNPACKERS: dict[str, Callable[[Any], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_UNREAD_FORMATS = {
    ".pkl .pickle .gpickle .joblib": "pickles are never read, as they can run code",
    ".xls .ods .numbers": "save it as .xlsx or .csv",
    ".tar .tgz .7z .zst .rar .zip": "unpack it first",
    ".h5 .hdf5 .h5ad .mat .rds .rdata .jsonl": "save it as .csv",
    ".dot .gv .dl .gdf .xgmml .gephi": "save it as .graphml or .gml",
}
# Formats that show themselves in their first line, whatever the file is called.
_SIGNATURES = {".mtx": rb"%%MatrixMarket", ".paj": rb"(%.*\s+)*\*(vertices +\d|network\b|partition\b)"}


class Source:
    """A file that can be read more than once, and what its reader has found out so far.

    Attributes
    ----------
    name, size : those of the unpacked file.
    suffix : that of its format, in lower case.
    layout : the user's `Layout` keywords.
    given_ids : the ids of the rows, if the file has none and the user knows them.
    """

    def __init__(self, path: FilePath, layout: Mapping[str, Any]) -> None:
        check_layout(layout)
        self.path = Path(path).expanduser()
        self.layout = layout
        self.encoding = layout.get("encoding") or "utf-8"
        self.notes = list[str]()
        self.origin = Origin(self.path)
        self.given_ids: Sequence[str] | None = None
        self._piped = None
        if not self.path.is_file():  # a pipe can be read only once
            with self.path.open("rb") as pipe:
                self._piped = b"".join(_blocks(pipe, MAX_DOCUMENT_BYTES))
        self.name = self.path.name
        self._unpack = _UNPACKERS.get(self.path.suffix.lower())
        if self._unpack:
            self.name = self.path.stem
        elif self.path.suffix.lower() == ".zip":
            self.name = self._zip_member()
            self._unpack = lambda stream: zipfile.ZipFile(stream).open(self.name)  # noqa: SIM115
        self.suffix = PurePath(self.name).suffix.lower()
        for suffixes, advice in _UNREAD_FORMATS.items():
            if self.suffix in suffixes.split():
                raise InputError(f"A {self.suffix} file is not read: {advice}.")
        with self.binary() as stream:
            start = stream.read(4096)
            rest = sum(map(len, _blocks(stream, MAX_FILE_BYTES))) if self._unpack else None
            self.size = stream.seek(0, os.SEEK_END) if rest is None else len(start) + rest
        if self.size == 0:
            raise InputError("The file is empty.")
        _check_size(self.size, MAX_FILE_BYTES)
        start = start.removeprefix("\ufeff".encode()).lstrip()
        signed = (suffix for suffix, sign in _SIGNATURES.items() if re.match(sign, start, re.IGNORECASE))
        self.suffix = next(signed, self.suffix)
        self.record(suffix=self.suffix)

    def _zip_member(self) -> str:
        """The one file in a zip archive, apart from a description of it and from what macOS adds."""
        with self.binary() as stream, parsing("zip"), zipfile.ZipFile(stream) as archive:
            files = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
            data = [name for name in files if not re.search(r"(?i)readme|licen[cs]e|\.(md|html?|pdf)$", name)]
            if len(data) == 2 and len({PurePath(name).stem for name in data}) == 1:
                data = [name for name in data if not name.endswith(".txt")]  # karate.gml and karate.txt
            if len(data) != 1:
                raise InputError(f"The archive holds {preview(files) or 'no file'}; unpack the one to read.")
            archive.open(data[0]).close()  # fails if it needs a password
        if len(files) > 1:
            self.notes.append(Detail(f"Read {data[0]!r} from the archive."))
        return data[0]

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") if self._piped is None else io.BytesIO(self._piped) as stream:
            yield self._unpack(stream) if self._unpack else stream

    @contextmanager
    def characters(self) -> Iterator[IO[str]]:
        """The text, without a byte-order mark, and with the line ends as they are."""
        with self.binary() as stream, io.TextIOWrapper(stream, self.encoding, newline="") as text:
            if text.read(1) != "\ufeff":
                text.seek(0)
            yield text

    def lines(self) -> Iterator[str]:
        with self.characters() as text:
            while line := read_line(text):
                yield line

    def content(self) -> bytes:
        """The whole file, for formats that are parsed in one piece."""
        _check_size(self.size, MAX_DOCUMENT_BYTES)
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
            content = json.loads(text, object_pairs_hook=_unique_keys, parse_int=number, parse_float=number)
            if re.search(r"\\u[dD]", text):  # half of a surrogate pair could be neither printed nor saved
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
        """The bytes of an .xlsx or .npz file, if they unpack to no more than the limit."""
        content = io.BytesIO(self.content())
        with zipfile.ZipFile(content) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()), MAX_DOCUMENT_BYTES)
        content.seek(0)
        return content

    def record(self, **facts: Any) -> None:
        """Add to `origin`."""
        self.origin = replace(self.origin, **facts)

    def row_ids(self, rows: int, usual_first: int = 0) -> list[str]:
        """Ids for rows that have none."""
        if self.given_ids is not None:
            if len(self.given_ids) != rows:
                raise InputError(f"The file has {rows:,} rows for {len(self.given_ids):,} items.")
            return spell(self.given_ids)
        first = usual_first if self.layout.get("first_id") is None else self.layout["first_id"]
        self.record(numbered=range(first, first + rows))
        return spell(range(first, first + rows))

    def all_notes(self, *others: str) -> tuple[str, ...]:
        """Notes that say which file they are about."""
        return tuple(about(self.path.name, note) for note in dict.fromkeys([*self.notes, *others]))


def read_line(text: IO[str]) -> str:
    line = text.readline(MAX_LINE_CHARACTERS)
    if len(line) >= MAX_LINE_CHARACTERS:
        raise TooLargeError(f"A line is past the limit of {MAX_LINE_CHARACTERS:,} characters.")
    return line


def _blocks(stream: IO[bytes], limit: int) -> Iterator[bytes]:
    size = 0
    while block := stream.read(1 << 20):
        _check_size(size := size + len(block), limit)
        yield block


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError(f"The content is past the limit of {limit / 1e9:g} GB for this kind of file.")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"The key {key!r} appears more than once in one object.")
    return content


@contextmanager
def reading(path: FilePath, layout: Mapping[str, Any] | None = None) -> Iterator[Source]:
    """Open a source. Whatever is wrong with it leaves the block as an `InputError` that names it."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file, not a value of type {type(path).__name__}.")
    try:
        yield Source(path, layout or {})
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    except UnicodeError:
        raise InputError(
            f"{path}: The text is not {(layout or {}).get('encoding') or 'UTF-8'}; name its encoding with "
            f"{named('encoding')}, such as cp1252 or utf-16."
        ) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        damaged = f"The file is damaged, or is not what its suffix says ({error})"
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or damaged}.") from None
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
