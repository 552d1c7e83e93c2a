"""Writing a file so that a crash or a full disk leaves the earlier one whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from neotag.errors import InputError


@contextmanager
def _scratch_beside(path: str | os.PathLike[str]) -> Iterator[tuple[Path, Path]]:
    """A scratch file on the target's file system, and the target, with symbolic links followed."""
    try:
        target = Path(os.path.realpath(Path(path).expanduser()))
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: the folder {Path(path).parent} does not exist.")
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is {'a folder' if target.is_dir() else 'not a file'}.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: the file is read-only.")
        # A folder, so that the scratch file has the right suffix and the usual permissions.
        with tempfile.TemporaryDirectory(prefix=".neotag-", dir=target.parent) as folder:
            yield Path(folder, Path(path).name), target
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise `InputError` now if `replacing` could not write `path` later. Nothing is changed."""
    with _scratch_beside(path) as (scratch, _):
        scratch.touch()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path of the same name, which replaces `path` if the block succeeds."""
    with _scratch_beside(path) as (scratch, target):
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        os.replace(scratch, target)
