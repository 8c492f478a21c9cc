"""Which engine runs a job. Each is imported only when chosen, as Numba and CuPy are slow to."""

import math

import numpy as np
import psutil

from ...errors import InputError
from ..model import Architecture, Weights
from ..optimizer import State
from ..recipes import Recipe
from . import plain
from .base import Engine, Job
from .devices import NoGpuError, gpu_name

DEVICES = ("auto", "cpu", "gpu")
SMALL_SCORING_JOB = 20_000_000  # scores, below which loading Numba costs more than it saves


def resolve_device(device: str) -> str:
    """ "cpu" or "gpu". "auto" takes a GPU if one works."""
    if device not in DEVICES:
        raise InputError(f"The devices are {', '.join(DEVICES)}; not {device!r}.")
    try:
        return "gpu" if device != "cpu" and gpu_name() else "cpu"
    except NoGpuError:
        if device == "gpu":
            raise
        return "cpu"


def bytes_needed(recipe: Recipe, V: int, copies: int, scores: int) -> int:
    """What training takes, with so many arrays the size of the weights and of the scores."""
    weights = sum(map(math.prod, recipe.shapes(V).values()))
    per_example = (recipe.samples or V) + 3 * (
        recipe.context * recipe.vector + recipe.hidden1 + recipe.hidden2
    )
    return 4 * (copies * weights + scores * recipe.batch * per_example)


def check_memory(needed: int, available: int, where: str, otherwise: str = "") -> None:
    if needed > available:
        raise InputError(
            f"This model needs about {needed / 1e9:,.1f} GB of {where}, and "
            f"{available / 1e9:.1f} GB is free. "
            f"Use a smaller --preset, --vocab or --batch{otherwise}."
        )


def check_host_memory(recipe: Recipe, V: int) -> None:
    # The weights, their gradient and two moments; a checkpoint's copy; the best model so far.
    needed = bytes_needed(recipe, V, copies=10, scores=1 if recipe.optimizer == "adamw" else 4)
    check_memory(needed, psutil.virtual_memory().available, "memory")


def make_engine(
    job: Job, state: State, device: str, engine: str | None = None, threads: int | None = None
) -> Engine:
    """The fastest engine on the device that has the job's options, or `engine="plain"`."""
    if engine not in (None, "plain", "cpu", "cpu-float32", "cuda"):
        raise InputError(f"The engines are plain, cpu, cpu-float32 and cuda; not {engine!r}.")
    if device == "gpu":
        import cupy

        from .cuda.card import Card
        from .gpu import gpu_engine

        card = cupy.cuda.Device()
        free = card.mem_info[0] + cupy.get_default_memory_pool().free_bytes()
        # The first step is checked against the readable model, which needs room beside it.
        needed = bytes_needed(job.recipe, job.V, copies=11, scores=5) + (1 << 29)
        check_memory(needed, free, "GPU memory", ", or --device cpu")
        if engine == "plain":
            return plain.PlainEngine(job, state, cupy, f"{gpu_name()} (plain engine)")
        return gpu_engine(job, state, cupy, gpu_name(), int(card.compute_capability), Card)
    if engine == "plain" or job.recipe.optimizer == "sgd":
        return plain.PlainEngine(job, state)
    from .cpu import CpuEngine

    return CpuEngine(job, state, threads, float32=engine == "cpu-float32")


def score(
    weights: Weights, architecture: Architecture, windows: np.ndarray, device: str
) -> np.ndarray:
    """ln p of each window's last word, under the full softmax."""
    if device == "gpu":
        import cupy

        return plain.score(weights, architecture.activation, windows, cupy)
    if len(windows) * len(weights["b3"]) < SMALL_SCORING_JOB:
        return plain.score(weights, architecture.activation, windows)
    from . import cpu

    return cpu.score(weights, architecture, windows)
