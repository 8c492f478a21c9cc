"""What the counted models have in common: an index, and how their arrays are stored."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..language import storage
from ..text import Vocabulary
from .index import Index


def by_order(file: storage.ModelFile, name: str) -> list[np.ndarray]:
    orders = sum(key.startswith(f"{name}.") for key in file.arrays)
    return [file.arrays[f"{name}.{n}"] for n in range(1, orders + 1)]


class NgramModel:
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

    def __repr__(self) -> str:
        return f"{type(self).__name__} with n-grams per order {self.sizes}"

    def _write(
        self, path: str | Path, kind: str, settings: dict[str, Any], **lists: Sequence[np.ndarray]
    ) -> None:
        lists["keys"] = self.index.keys
        arrays = {f"{name}.{n}": a for name, each in lists.items() for n, a in enumerate(each, 1)}
        storage.write(path, storage.ModelFile(kind, self.vocabulary, settings, arrays))
