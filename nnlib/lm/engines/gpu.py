"""Choosing the engine for a GPU."""

import logging
from typing import Any

from ..optimizer import State
from .base import Engine, Job
from .plain import PlainEngine

# bfloat16 gradients lie up to about 5% from float32 ones. A wrong kernel is off by far more.
TOLERATED = 0.2
log = logging.getLogger("nnlib")


def gpu_engine(
    job: Job, state: State, xp: Any, card: str, capability: int, make_card: Any
) -> Engine:
    """`cuda` if it has the job's options and proves right on this card, or else `plain` on CuPy."""
    recipe = job.recipe
    if capability < 80:
        reason = "the card has no bfloat16"
    elif (recipe.activation, recipe.optimizer) != ("relu", "adamw"):
        reason = "the cuda engine has only ReLU and AdamW"
    else:
        from .cuda.engine import CudaEngine, disagreement

        try:
            engine = CudaEngine(job, state, make_card(), f"{card} (cuda engine)")
            error = disagreement(engine, state, xp)
            if error < TOLERATED:
                return engine
            reason = f"a step of the cuda engine was {error:.0%} off"
        except MemoryError:
            raise
        except Exception as failure:  # from the compiler, the driver or cuBLAS
            reason = f"the cuda engine failed with {type(failure).__name__}: {failure}"
    log.warning("Using the slower, readable model on the GPU, as %s.", reason)
    return PlainEngine(job, state, xp, f"{card} (plain engine)")
