"""The threads and the memory around the kernels."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
from threadpoolctl import ThreadpoolController

from ....cores import usable_cores
from ...batches import Batches
from ...draws import dropout_threshold
from ...model import Architecture, Weights
from ...optimizer import State
from .. import plain
from ..base import Engine, Job, Swap
from .layout import TILE, Parameter, Rivals, Training, all_words, make_net, zeros
from .native import HIGHEST, addresses
from .passes import score_windows
from .step import run_steps
from .updates import catch_up_all

SGEMM, NAP = addresses()
BLAS = ThreadpoolController()
PADDING = 16  # keeps rows of 2^n odds from all landing in the same places of the cache


def in_threads(pool: ThreadPoolExecutor, threads: int, work: Callable[[int], None]) -> None:
    """Run work(0), work(1)... at once. BLAS stays on one thread each, so no two pools fight."""
    with BLAS.limit(limits=1):
        futures = [pool.submit(work, me) for me in range(threads)]
        try:
            wait(futures)
        finally:
            wait(futures)  # even after Ctrl-C, as the threads are still writing
    for future in futures:
        future.result()


class CpuEngine(Engine):
    def __init__(self, job: Job, state: State, threads: int | None = None) -> None:
        self.job, recipe, V = job, job.recipe, job.V
        B, K, H = recipe.batch, recipe.samples, recipe.hidden2
        self.threads = T = threads or max(1, min(usable_cores(), B // 64))
        self.name = f"cpu, {T} thread{'s' * (T > 1)}"
        self.pool = ThreadPoolExecutor(T)
        arrays = {name: zeros(*a.shape, dtype=a.dtype.type) for name, a in state.arrays().items()}
        self._state = s = State.from_arrays(0, arrays)
        self.take(state)

        def parameter(name: str, bias: str | None) -> Parameter:
            parts = s.weights, s.m, s.v
            w, m, v = (part[name] for part in parts)
            b, bm, bv = (part[bias] if bias else zeros(0) for part in parts)
            stamps = s.stamps.get(name, zeros(0, dtype=np.int32))
            return Parameter(w, m, v, zeros(*w.shape), b, bm, bv, zeros(len(b)), stamps)

        self.net = net = make_net(SGEMM, s.weights, recipe, B)
        odds = zeros(K or V, B + PADDING)
        if K:
            self.rivals = Rivals(
                zeros(K, dtype=np.int32), zeros(K, H), zeros(K), odds, job.log_expected
            )
            owners = np.arange(V) % T  # frequent and rare words for each
        else:
            self.rivals = all_words(net, odds)
            starts = [-(-V // 16) * me // T * 16 for me in range(T)]  # as `step.share` cuts them
            owners = np.searchsorted(starts, np.arange(V), side="right") - 1
        E = parameter("E", "b3" if recipe.tied else None)
        self.training = Training(
            NAP, T, K > 0, zeros(1, dtype=np.int64), job.schedule,
            np.array([dropout_threshold(share) for share in recipe.dropout], np.int32),
            E, parameter("W1", "b1"), parameter("W2", "b2"),
            E if recipe.tied else parameter("U", "b3"),
            zeros(*net.x.shape), zeros(*net.h1.shape), zeros(B, H), zeros(B), zeros(B, H),
            zeros(T, TILE, H), zeros(T, K, dtype=np.int32), owners.astype(np.int32),
        )  # fmt: skip
        shapes = (0, B, recipe.context + 1), (0, K), (0, 3)
        self.run(Batches(*(np.zeros(shape, np.int32) for shape in shapes)))  # compiles

    def take(self, state: State) -> None:
        self._state.done = state.done
        own = self._state.arrays()
        for name, array in state.arrays().items():
            own[name][...] = array

    def state(self) -> State:
        return self._state.copy()

    def exchange(self, swap: Swap) -> None:
        """In place, as a parameter server's workers do this many times a second."""
        state = self._state
        for table in (self.training.E, self.training.U):
            catch_up_all(table, self.job.schedule, state.done)
        weights, state.done = swap(state.weights)
        for name, array in weights.items():
            state.weights[name][...] = array
        for stamps in state.stamps.values():
            stamps[:] = state.done

    def run(self, batches: Batches) -> np.ndarray:
        losses = np.zeros((self.threads, batches.steps))
        fixed = self.net, self.training, self.rivals, self._state.done
        in_threads(self.pool, self.threads, lambda me: run_steps(*fixed, *batches, losses[me], me))
        self._state.done += batches.steps
        return losses.sum(axis=0) / len(self.net.rest)


def score(weights: Weights, architecture: Architecture, windows: np.ndarray) -> np.ndarray:
    """ln p of each window's last word, under the full softmax."""
    threads, B = usable_cores(), 384
    weights = {name: np.require(w, np.float32, ["C", "W"]) for name, w in weights.items()}
    logs = np.empty(len(windows), np.float32)

    def work(me: int) -> None:
        net = make_net(SGEMM, weights, architecture, B)
        rivals = all_words(net, zeros(TILE, B + PADDING))
        mine = slice(len(windows) * me // threads, len(windows) * (me + 1) // threads)
        score_windows(net, rivals, windows[mine], np.zeros(3, np.int32), logs[mine])

    with ThreadPoolExecutor(threads) as pool:
        in_threads(pool, threads, work)
    capped = np.flatnonzero(logs < 1 - HIGHEST)  # the kernels' exp may have stood still for these
    logs[capped] = plain.score(weights, architecture.activation, windows[capped])
    return logs
