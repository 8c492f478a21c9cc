"""From a file, a folder or a built-in name to text."""

import gzip
import logging
import os
import re
import tomllib
import zlib
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from ..errors import InputError

MAX_FILE_BYTES = 1 << 30
# One encoding of one byte per letter, as a few accents are too little to tell such ones apart.
DETECTED = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 gb18030 big5 cp932".split()
)
log = logging.getLogger("nnlib")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """The file's bytes, unpacked if it is gzip."""
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size <= limit:
                stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
                pieces, size = [], 0
                while size <= limit and (piece := stream.read(1 << 26)):
                    pieces.append(piece)
                    size += len(piece)
                if size <= limit:
                    return b"".join(pieces)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a cut or damaged gzip file: {error}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    raise InputError(
        f"{path} holds more than the {limit >> 20:,} MiB that one file may. "
        "A larger text can be split into a folder of files."
    )


def decode(data: bytes, name: str | Path, encoding: str | None = None) -> str:
    """The text in these bytes, in the encoding given or else the one detected."""
    import chardet

    if not data:
        return ""
    if encoding is None:
        encoding = chardet.detect(data, max_bytes=len(data), include_encodings=DETECTED)["encoding"]
        if encoding and not encoding.lower().startswith(("utf", "ascii")):
            log.info("Reading %s as %s.", name, encoding)
    try:
        text = data.decode(encoding) if encoding else None
    except LookupError:
        raise InputError(f"There is no encoding called {encoding!r}.") from None
    except UnicodeError as error:
        raise InputError(f"{name} is not {encoding} text ({error}). Set --encoding.") from None
    if text is None or "\0" in text:
        raise InputError(f"{name} is binary, not text. Save it as plain text, or set --encoding.")
    return text.removeprefix("\ufeff")


def read_text(path: Path, encoding: str | None = None) -> str:
    text = decode(read_bytes(path), path, encoding)
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    return text


def package_folder(package: str) -> Path:
    """Where a package's files are, found without the cost of importing it."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise InputError(f"The package {package} is not installed. `nnlib doctor` says what to do.")
    return Path(spec.origin).parent


def documents(source: str | Path, encoding: str | None = None) -> list[Callable[[], str]]:
    """One function for each file of the source, which reads it when called."""
    path = Path(source).expanduser()
    if path.is_dir():
        paths = [
            each
            for each in sorted(path.rglob("*"), key=lambda each: each.parts)
            if each.is_file() and not any(map(is_hidden, each.relative_to(path).parts))
        ]
        if not paths:
            raise InputError(f"The folder {path} has no files in it.")
        return [partial(read_text, each, encoding) for each in paths]
    if path.exists():
        return [partial(read_text, path, encoding)]
    return built_in(str(source))


def is_hidden(name: str) -> bool:
    """Whether a system put this in a folder without its owner seeing it."""
    return name.startswith(".") or name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


def built_in(source: str) -> list[Callable[[], str]]:
    """The documents of a set in the catalog, such as "sotu:train"."""
    catalog = tomllib.loads((package_folder("nnlib.data") / "catalog.toml").read_text("utf-8"))
    known = [f"{name}:{part}" for name, entry in catalog.items() for part in entry["parts"]]
    if source not in known:
        raise InputError(f"{source} is not a file, a folder or a built-in ({', '.join(known)}).")
    name, part = source.split(":")
    entry = catalog[name]
    paths = sorted(package_folder(entry["package"]).glob(entry["files"]), key=lambda p: p.name)

    def read(path: Path) -> str:
        text = path.read_text("utf-8")
        return re.sub(entry["drop"], " ", text) if "drop" in entry else text

    return [
        partial(read, p) for i, p in enumerate(paths) if i % entry["cycle"] in entry["parts"][part]
    ]
