"""Interpolated modified Kneser-Ney, as KenLM estimates it.

p(w | context) = (a(context w) - D(a)) / Σ_v a(context v)  +  γ(context) p(w | shorter context)

a is the adjusted count, D its discount, and γ the share that the discounts have set free.
"""

from collections.abc import Sequence

import numpy as np

from ..progress import bar
from ..text import BOUNDARY
from .backoff import BackoffModel
from .counts import Counts

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


def adjusted_counts(counts: Counts, n: int) -> np.ndarray:
    """For each n-gram, the number of distinct words seen to its left.

    The top order keeps its raw counts, as do n-grams that start with <s>: nothing precedes those.
    """
    raw, keys = counts.raw[n - 1], counts.index.keys
    if n == len(keys):
        return raw
    adjusted = np.bincount(counts.suffixes[n], minlength=len(raw))
    if n > 1:
        starters = BOUNDARY + 1  # <s> has the lowest id, so they come first in every order
        for each in keys[1:n]:
            starters = int(each.searchsorted(starters * len(keys[0])))
        adjusted[:starters] = raw[:starters]
    return adjusted


def estimate_discounts(adjusted: np.ndarray) -> tuple[float, ...] | None:
    """D1, D2 and D3+ from t_k, the number of n-grams with count k; None if the t_k give none."""
    t = [0, *(int(np.count_nonzero(adjusted == k)) for k in (1, 2, 3, 4))]
    if not all(t[1:4]):
        return None
    Y = t[1] / (t[1] + 2 * t[2])
    discounts = tuple(k - (k + 1) * Y * t[k + 1] / t[k] for k in (1, 2, 3))
    return discounts if min(discounts) > 0 else None


def kneser_ney(counts: Counts, discounts: Sequence[float] | None = None) -> BackoffModel:
    """The model for these counts. Each order estimates its own D1, D2, D3+ unless given them."""
    index, V = counts.index, len(counts.index.vocabulary)
    if discounts is not None and not all(0 <= discounts[k] <= k + 1 for k in range(3)):
        raise ValueError(f"D1, D2 and D3+ run from 0 up to 1, 2 and 3; not {discounts}.")
    log_p, log_gamma, fell_back = [], [], []
    p = np.array([1 / V], np.float32)  # below the unigrams, every word is equally likely
    for n in bar("smoothing", index.order, "orders", iterable=range(1, index.order + 1)):
        a = adjusted_counts(counts, n)
        chosen = estimate_discounts(a) if discounts is None else discounts
        if chosen is None and len(a):
            fell_back.append(str(n))
        D = np.array([0, *(chosen or FALLBACK_DISCOUNTS)], np.float32)[np.minimum(a, 3)]
        a = a.astype(np.float32)

        context = index.keys[n - 1] // V
        total = np.bincount(context, a, minlength=len(p)).astype(np.float32)
        freed = np.bincount(context, D, minlength=len(p)).astype(np.float32)
        gamma = np.divide(freed, total, out=np.ones_like(total), where=total > 0)
        p = (a - D) / total[context] + gamma[context] * p[counts.suffixes[n - 1]]
        with np.errstate(divide="ignore"):  # a discount of 0 frees nothing
            log_p.append(np.log(p))
            log_gamma.append(np.log(gamma))

    note = (
        f"The counts of order {', '.join(fell_back)} give no usable discounts (usual for a small "
        "text, characters or a capped vocabulary), so 0.5, 1 and 1.5 are used there."
    )
    return BackoffModel(index, log_p, log_gamma[1:], note * bool(fell_back))
