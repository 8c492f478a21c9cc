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


def bytes_needed(recipe: Recipe, V: int, copies: int) -> int:
    """About what training takes, with this many arrays the size of the weights."""
    weights = sum(map(math.prod, recipe.shapes(V).values()))
    per_example = (recipe.samples or V) + 3 * (
        recipe.context * recipe.vector + recipe.hidden1 + recipe.hidden2
    )
    scores = 1 if recipe.optimizer == "adamw" else 4  # the readable model makes temporaries
    return 4 * (copies * weights + scores * recipe.batch * per_example)


def check_memory(needed: int, available: int, where: str, otherwise: str = "") -> None:
    if needed > available:
        raise InputError(
            f"This model needs about {needed / 1e9:,.1f} GB of {where}, and {available / 1e9:.1f} GB "
            f"is free. Use a smaller --preset, --vocab or --batch{otherwise}."
        )


def check_host_memory(recipe: Recipe, V: int) -> None:
    # The weights, their gradient and two moments; a checkpoint's copy; the best model so far.
    check_memory(bytes_needed(recipe, V, copies=10), psutil.virtual_memory().available, "memory")


def make_engine(job: Job, state: State, device: str, engine: str | None = None) -> Engine:
    """The fastest engine on the device that has the job's options, or `engine="plain"`."""
    if engine not in (None, "plain", "cpu", "cuda"):
        raise InputError(f"The engines are plain, cpu and cuda; not {engine!r}.")
    if engine == "plain" or job.recipe.optimizer == "sgd":
        return plain.PlainEngine(job, state)
    from .cpu import CpuEngine

    return CpuEngine(job, state)


def score(weights: Weights, architecture: Architecture, windows: np.ndarray, device: str) -> np.ndarray:
    """ln p of each window's last word, under the full softmax."""
    if device == "gpu":
        import cupy

        return plain.score(weights, architecture.activation, windows, cupy)
    if len(windows) * len(weights["b3"]) < SMALL_SCORING_JOB:
        return plain.score(weights, architecture.activation, windows)
    from . import cpu

    return cpu.score(weights, architecture, windows)
