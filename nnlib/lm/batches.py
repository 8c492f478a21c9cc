"""From ids on disk to batches, in two levels: large shuffled blocks into RAM, then batches."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ..text import BOUNDARY, UNKNOWN, windows
from .draws import Noise, dropout_keys
from .recipes import Recipe

BLOCK_IDS = 6 << 20  # in one block's windows and negatives: 24 MB
PIECES = 64  # stretches of text, from all over the corpus, that make up a block


class Batches(NamedTuple):
    """Everything that a run of steps needs, with a row per step."""

    windows: np.ndarray  # (steps, B, C + 1)
    negatives: np.ndarray  # (steps, K)
    keys: np.ndarray  # (steps, 3), for dropout

    @property
    def steps(self) -> int:
        return len(self.windows)

    def part(self, start: int, stop: int) -> "Batches":
        rows = slice(start, stop)
        return Batches(self.windows[rows], self.negatives[rows], self.keys[rows])


def training_counts(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The words' counts as training sees them, and which words stand in for <unk>.

    A text with no <unk> would teach that new words never come. Its words that occur once are the
    nearest thing to new ones, so half of the time they are read as <unk>, except in a toy text.
    """
    stand_ins = (counts == 1) & (counts[UNKNOWN] == 0) & (counts.sum() >= 1000)
    stand_ins[BOUNDARY] = False
    seen = np.where(stand_ins, 0.5, counts)
    seen[UNKNOWN] += stand_ins.sum() / 2
    return seen, stand_ins


class BatchStream:
    """The batches of any step, which depend on nothing but the text and the recipe."""

    def __init__(self, ids: np.ndarray, recipe: Recipe, counts: np.ndarray) -> None:
        self.counts, self.stand_ins = training_counts(counts)
        self.ids, self.recipe, self.noise = ids, recipe, Noise(self.counts, recipe.samples)
        self.steps_per_epoch = recipe.steps_per_epoch(len(ids))
        ids_per_step = recipe.batch * (recipe.context + 1) + recipe.samples
        self.piece_steps = max(1, BLOCK_IDS // (PIECES * ids_per_step))
        self.block_steps = PIECES * self.piece_steps
        self._reader = ThreadPoolExecutor(2)
        self._blocks: dict[int, Future[Batches]] = {}

    def _block_span(self, done: int) -> tuple[int, int]:
        """The steps of the block that holds this one. No block reaches into the next epoch."""
        epoch_start = done - done % self.steps_per_epoch
        start = done - (done - epoch_start) % self.block_steps
        return start, min(start + self.block_steps, epoch_start + self.steps_per_epoch)

    def _read(self, start: int, stop: int) -> Batches:
        recipe, B = self.recipe, self.recipe.batch
        epoch, first = divmod(start, self.steps_per_epoch)
        whole, rest = divmod(self.steps_per_epoch, self.piece_steps)
        order = np.random.default_rng([recipe.seed, 1, epoch]).permutation(whole)
        order = np.append(order, [whole] * bool(rest)).astype(int)  # the short piece comes last
        size = self.piece_steps * B
        pieces = order[first // self.piece_steps :][:PIECES] * size
        rows = np.concatenate([windows(self.ids, recipe.context, at, at + size) for at in pieces])

        rng = np.random.default_rng([recipe.seed, 2, start])
        if self.stand_ins.any():
            places = np.flatnonzero(self.stand_ins[rows])
            rows.ravel()[places[rng.random(len(places)) < 0.5]] = UNKNOWN
        shuffled = np.resize(rng.permutation(len(rows)), (stop - start, B))  # repeats fill the last
        negatives = self.noise.draw(stop - start, rng)
        keys = dropout_keys(recipe.seed, np.arange(start, stop))
        return Batches(rows.take(shuffled, axis=0), negatives, keys)

    def take(self, done: int, most: int) -> Batches:
        """Up to `most` batches after the first `done`. The next blocks are read meanwhile."""
        wanted: dict[int, Future[Batches]] = {}
        at = done
        while not wanted or (len(wanted) < 3 and at < self.recipe.epochs * self.steps_per_epoch):
            start, at = self._block_span(at)
            wanted[start] = self._blocks.get(start) or self._reader.submit(self._read, start, at)
        self._blocks = wanted
        start = min(wanted)
        return wanted[start].result().part(done - start, done - start + most)
