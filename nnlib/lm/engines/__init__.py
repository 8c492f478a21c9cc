"""Ways to run the model's training steps: `plain`, `cpu` and `cuda`."""

from .base import Engine, Job
from .choice import make_engine, resolve_device, score

__all__ = ["Engine", "Job", "make_engine", "resolve_device", "score"]
