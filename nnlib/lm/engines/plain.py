"""The readable model as an engine, on NumPy or CuPy. It has every option."""

from typing import Any

import numpy as np

from .. import model, optimizer
from ..batches import Batches
from ..draws import make_draws
from ..optimizer import EPS, RATE, SHRINK, STEP, State
from .base import Engine, Job


def to_host(array: Any) -> np.ndarray:
    return array.copy() if isinstance(array, np.ndarray) else array.get()


class PlainEngine(Engine):
    def __init__(self, job: Job, state: State, xp: Any = np, name: str = "plain") -> None:
        self.job, self.xp, self.name = job, xp, name
        self.log_expected = xp.asarray(job.log_expected)
        self.take(state)

    def take(self, state: State) -> None:
        state.settle(self.job.schedule)
        self.done = state.done
        self.w, self.m, self.v = (
            {name: self.xp.asarray(array) for name, array in part.items()}
            for part in (state.weights, state.m, state.v)
        )

    def state(self) -> State:
        w, m, v = ({n: to_host(a) for n, a in part.items()} for part in (self.w, self.m, self.v))
        return State(self.done, w, m, v, State.fresh(w, self.done).stamps)

    def run(self, batches: Batches) -> np.ndarray:
        recipe, xp, losses = self.job.recipe, self.xp, []
        steps = zip(xp.asarray(batches.windows), xp.asarray(batches.negatives), strict=True)
        with np.errstate(all="ignore"):  # the trainer watches the loss
            for (windows, negatives), keys in zip(steps, batches.keys, strict=True):
                draws = make_draws(recipe, keys, negatives, self.log_expected, xp)
                loss, d = model.loss_and_gradients(self.w, recipe.activation, windows, draws, xp)
                self.done += 1
                self.update(d, self.job.schedule[self.done].tolist())
                losses.append(loss)
        return to_host(xp.stack(losses))

    def update(self, gradients: model.Weights, now: list[float]) -> None:
        for name, g in gradients.items():
            w, shrink = self.w[name], 1 if name.startswith("b") else now[SHRINK]
            if self.job.recipe.optimizer == "sgd":
                optimizer.sgd(w, g, now[RATE], shrink)
            else:
                m, v = self.m[name], self.v[name]
                optimizer.adamw(w, m, v, g, now[STEP], now[EPS], shrink, self.xp)


def score(weights: model.Weights, activation: str, windows: np.ndarray, xp: Any = np) -> np.ndarray:
    """ln p of each window's last word, under the full softmax."""
    w = {name: xp.asarray(array) for name, array in weights.items()}
    rows, logs = xp.asarray(windows), xp.empty(len(windows), np.float32)
    size = max(1, (1 << (22 if xp is np else 25)) // len(w["b3"]))
    for start in range(0, len(rows), size):
        part = rows[start : start + size]
        log_p = model.predict(w, activation, part[:, :-1], xp)
        logs[start : start + size] = log_p[xp.arange(len(part)), part[:, -1]]
    return to_host(logs)
