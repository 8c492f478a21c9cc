"""Forward and backward, for the examples lo to hi of a batch: one thread's share."""

from typing import Any

import numpy as np

from ...draws import scramble
from .layout import RELU, TANH, TILE, Net, Rivals, Training
from .native import entry, exp, f32, gemm, kernel

scrambled = kernel(scramble)


@kernel
def drop(h: Any, lo: int, hi: int, key: int, threshold: int) -> None:
    """Dropout. The same key gives the same mask, so the backward pass calls this too."""
    if threshold:
        boost, width = f32(2**24 / (2**24 - threshold)), h.shape[1]
        for b in range(lo, hi):
            for j in range(width):
                bits = np.int32(scrambled(key + b * width + j) >> 8)
                h[b, j] *= boost if bits >= np.int32(threshold) else f32(0)


@kernel
def activate(h: Any, bias: Any, activation: int, lo: int, hi: int) -> None:
    stretch = f32(2 if activation == TANH else 1)  # tanh z = 2 sigmoid(2z) - 1
    for b in range(lo, hi):
        if activation == RELU:
            for j in range(len(bias)):
                z = h[b, j] + bias[j]
                h[b, j] = f32(0) if z < 0 else z
        else:
            for j in range(len(bias)):
                sigmoid = f32(1) / (f32(1) + exp(-stretch * (h[b, j] + bias[j])))
                h[b, j] = stretch * sigmoid - (stretch - f32(1))


@kernel
def times_slope(d: Any, h: Any, activation: int, lo: int, hi: int, threshold: int) -> None:
    """d ⊙ g'(z), from the layer's output after dropout."""
    kept, lowest = f32(1 - threshold / 2**24), f32(-1 if activation == TANH else 0)
    for b in range(lo, hi):
        if activation == RELU:
            for j in range(h.shape[1]):
                d[b, j] = d[b, j] if h[b, j] > 0 else f32(0)
        else:
            for j in range(h.shape[1]):
                a = h[b, j] * kept
                d[b, j] *= (a - lowest) * (f32(1) - a)


@kernel
def forward(
    net: Net, correction: Any, windows: Any, keys: Any, thresholds: Any, lo: int, hi: int
) -> None:
    """From word ids to h2, and the targets' scores."""
    x, h1, h2, D = net.x, net.h1, net.h2, net.E.shape[1]
    for b in range(lo, hi):
        for c in range(windows.shape[1] - 1):
            vector, place = net.E[windows[b, c]], x[b, c * D :]
            for j in range(D):
                place[j] = vector[j]
    drop(x, lo, hi, keys[0], thresholds[0])
    gemm(net.sgemm, x[lo:hi], False, net.W1, True, h1[lo:hi], False)
    activate(h1, net.b1, net.activation, lo, hi)
    drop(h1, lo, hi, keys[1], thresholds[1])
    gemm(net.sgemm, h1[lo:hi], False, net.W2, True, h2[lo:hi], False)
    activate(h2, net.b2, net.activation, lo, hi)
    drop(h2, lo, hi, keys[2], thresholds[2])
    for b in range(lo, hi):
        target = net.targets[b] = windows[b, windows.shape[1] - 1]
        score, vector = net.b3[target] - correction[target], net.U[target]
        for j in range(len(vector)):
            score += h2[b, j] * vector[j]
        net.base[b], net.rest[b] = score, 0


@kernel
def compete(net: Net, rivals: Rivals, first: int, stop: int, at: int, lo: int, hi: int) -> None:
    """The odds of rivals first to stop against each target, into the rows of `odds` from `at`.

    The target's score stands in for the row's maximum, so one pass over the scores is enough.
    """
    out = rivals.odds[at : at + stop - first, lo:hi]
    gemm(net.sgemm, rivals.vectors[first:stop], False, net.h2[lo:hi], True, out, False)
    base, targets, rest = net.base[lo:hi], net.targets[lo:hi], net.rest[lo:hi]
    for k in range(first, stop):
        row, word, bias = rivals.odds[at + k - first, lo:hi], rivals.ids[k], rivals.bias[k]
        for b in range(len(row)):
            odds = exp(row[b] + bias - base[b])
            row[b] = odds = f32(0) if targets[b] == word else odds
            rest[b] += odds


@kernel
def backward(net: Net, t: Training, keys: Any, lo: int, hi: int) -> float:
    """From delta2 = Σ odds × the rivals' vectors, back to d_x. Returns the sum of the losses."""
    loss, delta1, delta2 = 0.0, t.delta1, t.delta2
    for b in range(lo, hi):  # the softmax's sum divides these small matrices, not the odds
        rest, vector = net.rest[b], net.U[net.targets[b]]
        scale = t.scale[b] = f32(1) / ((f32(1) + rest) * f32(len(net.rest)))
        loss += np.log1p(rest)
        for j in range(len(vector)):
            delta2[b, j] = scale * (delta2[b, j] - rest * vector[j])
        for j in range(len(vector)):
            t.scaled[b, j] = scale * net.h2[b, j]
    drop(delta2, lo, hi, keys[2], t.thresholds[2])
    times_slope(delta2, net.h2, net.activation, lo, hi, t.thresholds[2])
    gemm(net.sgemm, delta2[lo:hi], False, net.W2, False, delta1[lo:hi], False)
    drop(delta1, lo, hi, keys[1], t.thresholds[1])
    times_slope(delta1, net.h1, net.activation, lo, hi, t.thresholds[1])
    gemm(net.sgemm, delta1[lo:hi], False, net.W1, False, t.d_x[lo:hi], False)
    drop(t.d_x, lo, hi, keys[0], t.thresholds[0])
    return loss


@entry
def score_windows(net: Net, rivals: Rivals, windows: Any, no_dropout: Any, logs: Any) -> None:
    """ln p of each window's last word."""
    V, zero = len(rivals.ids), np.int64(0)
    for start in range(0, len(windows), len(net.rest)):
        part = windows[start : start + len(net.rest)]
        forward(net, rivals.correction, part, no_dropout, no_dropout, zero, len(part))
        for first in range(0, V, TILE):
            compete(net, rivals, first, min(first + TILE, V), zero, zero, len(part))
        for b in range(len(part)):
            logs[start + b] = -np.log1p(net.rest[b])
