"""Opening a model file of any kind."""

from pathlib import Path
from typing import Any

from .errors import InputError
from .language import LanguageModel, storage
from .lm import NeuralModel
from .ngram import BackoffModel, FrequencyModel
from .ngram.arpa import read_arpa

KINDS: dict[str, Any] = {"back-off": BackoffModel, "counts": FrequencyModel, "neural": NeuralModel}


def load(path: str | Path) -> LanguageModel:
    """The model in a .safetensors, .arpa or .arpa.gz file."""
    if storage.is_arpa(path):
        return read_arpa(Path(path))
    file = storage.read(path)
    if file.kind not in KINDS:
        raise InputError(f"{path} holds a {file.kind}, not a model. `nnlib train --resume` ends it.")
    try:
        return KINDS[file.kind].from_file(file)
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}).") from None
