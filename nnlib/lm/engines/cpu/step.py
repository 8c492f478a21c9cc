"""The order of a training step. Every thread runs this, and they meet twice in each step."""

from typing import Any

from .layout import TILE, Net, Rivals, Training
from .native import barrier, entry, gemm, kernel
from .passes import backward, compete, forward
from .updates import prepare, rival_gradients, scatter, step_rivals, step_words, update_layer


@kernel
def share(n: int, me: int, threads: int) -> tuple[int, int]:
    """This thread's part of n things, cut at multiples of 16 so that no cache line is shared."""
    lines = (n + 15) // 16
    return min(n, lines * me // threads * 16), min(n, lines * (me + 1) // threads * 16)


@entry
def run_steps(
    net: Net, t: Training, rivals: Rivals, done: int, windows: Any, negatives: Any, keys: Any,
    losses: Any, me: int,
) -> None:  # fmt: skip
    n, (lo, hi) = len(rivals.ids), share(len(net.rest), me, t.threads)
    for i in range(len(windows)):
        step, batch = done + i + 1, windows[i]
        mine = prepare(t, rivals, batch, negatives[i], step - 1, me)
        barrier(t.arrivals, t.threads, t.nap)

        # The batch is shared out, and the weights are only read.
        forward(net, rivals.correction, batch, keys[i], t.thresholds, lo, hi)
        for first in range(0, n, TILE):
            stop = min(first + TILE, n)
            compete(net, rivals, first, stop, first, lo, hi)
            odds, vectors = rivals.odds[first:stop, lo:hi], rivals.vectors[first:stop]
            gemm(net.sgemm, odds, True, vectors, False, t.delta2[lo:hi], first > 0)
        losses[i] = backward(net, t, keys[i], lo, hi)
        barrier(t.arrivals, t.threads, t.nap)

        # The weights are shared out, and the batch is only read.
        now = t.schedule[step]
        update_layer(net.sgemm, t.layer1, t.delta1, net.x, now, *share(len(net.b1), me, t.threads))
        update_layer(net.sgemm, t.layer2, t.delta2, net.h1, now, *share(len(net.b2), me, t.threads))
        scatter(net, t, batch, me)
        start, end = mine if t.sampled else share(n, me, t.threads)
        for first in range(start, end, TILE):
            stop = min(first + TILE, end)
            rival_gradients(net, t, rivals, first, stop, me)
            if not t.sampled:  # these rows are complete, and still in the cache
                step_rivals(t, first, stop, step)
        step_words(t, batch, negatives[i], step, me)
