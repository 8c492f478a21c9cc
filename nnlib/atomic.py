"""Writing a file so that a crash or a full disk leaves the old one whole."""

import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, whose file takes `path`'s place only once it is complete."""
    path = path.resolve()  # write through a link, not over it
    prefix = f".nnlib-{zlib.crc32(os.fsencode(path.name)):08x}-"
    try:
        for left_by_a_crash in path.parent.glob(f"{prefix}*.partial"):
            shutil.rmtree(left_by_a_crash, ignore_errors=True)
        with tempfile.TemporaryDirectory(".partial", prefix, path.parent) as folder:
            partial = Path(folder, path.name)
            partial.touch()
            mode = (path if path.exists() else partial).stat().st_mode
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.chmod(mode)
            os.replace(partial, path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def check_output(path: Path, replace: bool) -> None:
    """Refuse, before any work is done, a path that cannot or should not be written."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. Name a file to write.")
    if path.exists() and not replace:
        raise InputError(f"{path} exists already. Choose another name, or replace it with --force.")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
