"""The words that a model knows, and their ids."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import InputError
from .tokenizers import END, START, UNK, to_tokens

# One id marks the boundary between sentences. To be predicted, it is </s>; in a context, <s>.
BOUNDARY, UNKNOWN = 0, 1
MAX_VOCAB = 10_000_000


@dataclass(frozen=True)
class Vocabulary:
    """`words[i]` has id i. Its length is V, which counts </s> and <unk> but not <s>."""

    words: tuple[str, ...] = field(repr=False)
    tokenizer: str

    @classmethod
    def commonest(
        cls, types: Sequence[str], counts: np.ndarray, size: int, tokenizer: str
    ) -> "Vocabulary":
        """</s>, <unk> and the commonest types, `size` in all (0 for no cap), by falling count."""
        seen = [i for i in np.flatnonzero(counts).tolist() if types[i] not in (END, UNK)]
        ranked = [types[seen[i]] for i in np.argsort(-counts[seen], kind="stable").tolist()]
        words = (END, UNK, *(ranked[: size - 2] if size else ranked))
        if len(words) > MAX_VOCAB:
            raise InputError(f"{len(words):,} words pass the limit of {MAX_VOCAB:,}. Set --vocab.")
        return cls(words, tokenizer)

    @functools.cached_property
    def _ids(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words)} | {START: BOUNDARY}

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    def ids(self, words: Iterable[str]) -> np.ndarray:
        """The id of each word, or UNKNOWN."""
        return np.fromiter(map(self._ids.get, words, itertools.repeat(UNKNOWN)), np.int32)

    def encode(self, text: str) -> np.ndarray:
        """The ids of a text, with BOUNDARY after each sentence."""
        types, codes = to_tokens(text, self.tokenizer)
        return self.ids(types)[codes]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.words[i] for i in ids]
