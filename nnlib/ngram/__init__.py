"""Language models made by counting: maximum likelihood, add-one and modified Kneser-Ney."""

from pathlib import Path

from ..errors import InputError
from ..language import storage
from ..text import Corpus
from .backoff import BackoffModel
from .counts import MAX_ORDER, Counts, check_order, count_ngrams
from .frequencies import FrequencyModel
from .smoothing import adjusted_counts, estimate_discounts, kneser_ney

SMOOTHINGS = ("mle", "add-one", "kneser-ney")


def check_settings(order: int, smoothing: str, out: str | Path = "") -> None:
    """Refuse, before any text is read, what cannot be made or saved."""
    check_order(order)
    if smoothing not in SMOOTHINGS:
        raise InputError(f"The smoothings are {', '.join(SMOOTHINGS)}; not {smoothing!r}.")
    if smoothing != "kneser-ney" and storage.is_arpa(out):
        raise InputError(storage.NO_ARPA)


def fit(
    corpus: Corpus, order: int = 5, smoothing: str = "kneser-ney"
) -> BackoffModel | FrequencyModel:
    """A model that predicts each word from the `order - 1` before it."""
    check_settings(order, smoothing)
    counts = count_ngrams(corpus, order)
    if smoothing == "kneser-ney":
        return kneser_ney(counts)
    return FrequencyModel(counts.index, counts.raw, extra=int(smoothing == "add-one"))


__all__ = [
    "MAX_ORDER",
    "SMOOTHINGS",
    "BackoffModel",
    "Counts",
    "FrequencyModel",
    "adjusted_counts",
    "check_settings",
    "count_ngrams",
    "estimate_discounts",
    "fit",
    "kneser_ney",
]
