"""Opening a model file of any kind."""

from pathlib import Path

from .errors import InputError
from .language import LanguageModel, storage
from .ngram import BackoffModel, FrequencyModel
from .ngram.arpa import read_arpa
from .ngram.model import is_arpa


def load(path: str | Path) -> LanguageModel:
    """The model in a .safetensors, .arpa or .arpa.gz file."""
    if is_arpa(path):
        return read_arpa(Path(path))
    file = storage.read(path)
    if file.kind == "back-off":
        return BackoffModel.from_file(file)
    if file.kind == "counts":
        return FrequencyModel.from_file(file)
    raise InputError(f"{path} holds a {file.kind}, not a model.")
