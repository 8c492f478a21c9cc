"""What the counted models have in common: an index, and how their arrays are stored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from ..cores import usable_cores
from ..language import storage
from ..text import Vocabulary
from .index import Index

PART = 1 << 18  # about the tokens that a thread scores at a time; searches are quicker in bulk


def by_order(file: storage.ModelFile, name: str) -> list[np.ndarray]:
    orders = sum(key.startswith(f"{name}.") for key in file.arrays)
    return [file.arrays[f"{name}.{n}"] for n in range(1, orders + 1)]


class NgramModel(ABC):
    index: Index
    note: str = ""

    @property
    def vocabulary(self) -> Vocabulary:
        return self.index.vocabulary

    @property
    def context(self) -> int:
        return self.index.order - 1

    @property
    def sizes(self) -> list[int]:
        """The number of distinct n-grams of each order."""
        return [len(keys) for keys in self.index.keys]

    @abstractmethod
    def score(self, ids: np.ndarray) -> np.ndarray:
        """`log_probabilities`, in one thread."""

    def log_probabilities(self, ids: np.ndarray) -> np.ndarray:
        if len(ids) < PART // 2:
            return self.score(ids)
        threads = usable_cores()
        size = -(-len(ids) // (threads * max(1, round(len(ids) / PART / threads))))

        def score_part(start: int) -> np.ndarray:
            overlap = min(start, self.context)
            return self.score(ids[start - overlap : start + size])[overlap:]

        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(score_part, range(0, len(ids), size))))

    def __repr__(self) -> str:
        return f"{type(self).__name__} with n-grams per order {self.sizes}"

    def _write(
        self, path: str | Path, kind: str, settings: dict[str, Any], **lists: Sequence[np.ndarray]
    ) -> None:
        lists["keys"] = self.index.keys
        arrays = {f"{name}.{n}": a for name, each in lists.items() for n, a in enumerate(each, 1)}
        storage.write(path, storage.ModelFile(kind, self.vocabulary, settings, arrays))
