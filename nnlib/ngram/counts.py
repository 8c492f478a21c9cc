"""Counting the n-grams of a text."""

from dataclasses import dataclass

import numpy as np
import psutil

from ..errors import InputError
from ..progress import bar
from ..text import BOUNDARY, Corpus
from .index import Index, sort_with_order

MAX_ORDER = 16


@dataclass(frozen=True, eq=False)
class Counts:
    """Each list has an array per order, with an entry for each n-gram in the index."""

    index: Index
    raw: list[np.ndarray]  # how often it occurs
    suffixes: list[np.ndarray]  # the rank, one order down, of its last n - 1 words


def check_order(order: int) -> None:
    if not 1 <= order <= MAX_ORDER:
        raise InputError(f"The order lies between 1 and {MAX_ORDER}; not {order}.")


def count_ngrams(corpus: Corpus, order: int) -> Counts:
    """Count every n-gram up to this order. None reaches across a sentence's boundary."""
    check_order(order)
    needed = len(corpus) * (50 + 20 * order)
    if len(corpus) >= 2**31 or needed > psutil.virtual_memory().total:
        raise InputError(
            f"Counting {len(corpus):,} tokens to order {order} may take {needed / 1e9:.0f} GB of "
            "memory, more than there is. Use a lower --order or less text."
        )
    V = len(corpus.vocabulary)
    ids = np.concatenate([np.array([BOUNDARY], np.int32), corpus.ids])  # the first <s>
    keys, raw = [np.arange(V)], [corpus.counts().astype(np.int32)]
    suffixes = [np.zeros(V, np.int32)]
    ranks = ids.copy()  # of the (n - 1)-gram that ends at each position
    ends = np.arange(1, len(ids), dtype=np.int32)  # the positions at which an n-gram ends
    for _ in bar("counting", order - 1, "orders", iterable=range(2, order + 1)):
        sorted_keys, places = sort_with_order(ranks[ends - 1].astype(np.int64) * V + ids[ends])
        places = ends[places]
        is_new = np.ones(len(places), bool)
        is_new[1:] = sorted_keys[1:] != sorted_keys[:-1]
        firsts = np.flatnonzero(is_new)
        keys.append(sorted_keys[firsts])
        raw.append(np.diff(firsts, append=len(places)).astype(np.int32))
        suffixes.append(ranks[places[firsts]])
        ranks[places] = np.cumsum(is_new, dtype=np.int32) - 1
        ends = ends[ids[ends] != BOUNDARY] + 1
    return Counts(Index(corpus.vocabulary, keys), raw, suffixes)
