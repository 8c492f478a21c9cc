"""Model files: arrays in safetensors, which runs no code when opened, under a checked header."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from ..atomic import replacing
from ..errors import InputError
from ..text import Vocabulary

FORMAT_VERSION = 1
NO_ARPA = "Only a Kneser-Ney model can be written as ARPA. Name a .safetensors file."


def is_arpa(path: str | Path) -> bool:
    return str(path).lower().endswith((".arpa", ".arpa.gz"))


@dataclass(frozen=True)
class ModelFile:
    kind: str  # "back-off", "counts", "neural" or "checkpoint"
    vocabulary: Vocabulary
    settings: dict[str, Any]
    arrays: Mapping[str, np.ndarray]


def checksum(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> int:
    crc = zlib.crc32(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        crc = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), crc)
        crc = zlib.crc32(array.ravel().data, crc)
    return crc


def write(path: str | Path, model: ModelFile) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in model.arrays.items()}
    arrays["vocabulary"] = np.frombuffer("\n".join(model.vocabulary.words).encode(), np.uint8)
    header = {
        "format_version": FORMAT_VERSION,
        "kind": model.kind,
        "tokenizer": model.vocabulary.tokenizer,
        "settings": model.settings,
    }
    header["checksum"] = checksum(header, arrays)
    with replacing(Path(path)) as partial:
        try:
            save_file(arrays, partial, {"nnlib": json.dumps(header)})
        except SafetensorError as error:
            raise OSError(str(error)) from None


def read(path: str | Path) -> ModelFile:
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}.")
    try:
        with safe_open(path, "np") as file:
            text = (file.metadata() or {}).get("nnlib")
            if text is None:
                raise InputError(f"{path} is a safetensors file, but not an nnlib model.")
            header = json.loads(text)
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {header['format_version']}, and this nnlib reads "
                    f"up to {FORMAT_VERSION}. Install a newer nnlib."
                )
            arrays = file.get_tensors()
        if header.pop("checksum") != checksum(header, arrays):
            raise ValueError("its checksum is wrong")
        words = tuple(arrays.pop("vocabulary").tobytes().decode().split("\n"))
        return ModelFile(
            header["kind"], Vocabulary(words, header["tokenizer"]), header["settings"], arrays
        )
    except InputError:
        raise
    except (SafetensorError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is cut short, damaged or not a model file ({error}).") from None
