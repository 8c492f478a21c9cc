"""Language models made by counting: maximum likelihood, add-one and modified Kneser-Ney."""

from ..errors import InputError
from ..text import Corpus
from .backoff import BackoffModel
from .counts import MAX_ORDER, Counts, count_ngrams
from .frequencies import FrequencyModel
from .smoothing import adjusted_counts, estimate_discounts, kneser_ney

SMOOTHINGS = ("mle", "add-one", "kneser-ney")


def fit(
    corpus: Corpus, order: int = 5, smoothing: str = "kneser-ney"
) -> BackoffModel | FrequencyModel:
    """A model that predicts each word from the `order - 1` before it."""
    if smoothing not in SMOOTHINGS:
        raise InputError(f"The smoothings are {', '.join(SMOOTHINGS)}; not {smoothing!r}.")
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
    "count_ngrams",
    "estimate_discounts",
    "fit",
    "kneser_ney",
]
