"""A run's checkpoint: where it had got to, and what it must be resumed with."""

import dataclasses
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..language import storage
from ..text import Corpus, Vocabulary
from .model import Weights
from .optimizer import group
from .recipes import Recipe


def checkpoint_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.checkpoint")


def identify(corpus: Corpus, valid: Corpus | None, recipe: Recipe, cluster: bool) -> dict[str, Any]:
    """Everything that decides a run's result."""
    words = zlib.crc32("\n".join(corpus.vocabulary.words).encode())
    text, held_out = (
        f"{len(c):,} tokens, checksum {zlib.crc32(np.ascontiguousarray(c.ids).data, words):08x}"
        if c
        else "none"
        for c in (corpus, valid)
    )
    return {"text": text, "valid": held_out, "on a cluster": cluster} | dataclasses.asdict(recipe)


@dataclass
class Checkpoint:
    run: dict[str, Any]  # from `identify`
    position: dict[str, Any] = field(default_factory=dict)  # these two are the trainer's own
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    valid: list[float] = field(default_factory=list)  # the perplexity after each epoch
    best: Weights = field(default_factory=dict)  # the weights with the lowest of those

    def save(self, path: Path, vocabulary: Vocabulary) -> None:
        settings = {"run": self.run, "position": self.position, "valid": self.valid}
        arrays = {f"state.{name}": array for name, array in self.arrays.items()}
        arrays |= {f"best.{name}": array for name, array in self.best.items()}
        storage.write(path, storage.ModelFile("checkpoint", vocabulary, settings, arrays))

    @classmethod
    def load(
        cls, path: Path, run: dict[str, Any], may_differ: tuple[str, ...] = ()
    ) -> "Checkpoint":
        """The checkpoint, if it belongs to this run."""
        file = storage.read(path)
        if file.kind != "checkpoint":
            raise InputError(f"{path} holds a model, not a checkpoint.")
        saved = file.settings["run"]
        if changed := [key for key in run if run[key] != saved.get(key) and key not in may_differ]:
            changes = "; ".join(
                f"{key} was {saved.get(key)}, now {run[key]}" for key in changed[:3]
            )
            raise InputError(
                f"{path} is from another run ({changes}). Repeat that run's command with --resume, "
                "or start afresh with --force in its place."
            )
        state, best = group(file.arrays, "state"), group(file.arrays, "best")
        return cls(run, file.settings["position"], state, file.settings["valid"], best)
