"""Runs a Python function of one thread, kernel(i, *arrays), on the card, through `cupyx.jit`."""

import types
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np


def _divmod(a: Any, b: Any) -> Any:
    return a // b, a % b


def as_raw_kernel(kernel: Callable[..., Any], arrays: int) -> Any:
    """A `cupyx.jit` kernel that finds its thread's number and calls this one. Needs no card."""
    from cupyx import jit

    with warnings.catch_warnings(action="ignore"):  # that the interface is experimental
        on_device, on_launch = jit.rawkernel(device=True), jit.rawkernel()
        names = kernel.__globals__ | {"atomic_add": jit.atomic_add, "divmod": on_device(_divmod)}
        body = on_device(types.FunctionType(kernel.__code__, names, closure=kernel.__closure__))

        # CuPy translates no *args. Its thread number is unsigned, so `i - 1` would wrap around.
        def one(a: Any) -> None:
            body(np.int32(jit.grid(1)), a)

        def two(a: Any, b: Any) -> None:
            body(np.int32(jit.grid(1)), a, b)

        def three(a: Any, b: Any, c: Any) -> None:
            body(np.int32(jit.grid(1)), a, b, c)

        def four(a: Any, b: Any, c: Any, d: Any) -> None:
            body(np.int32(jit.grid(1)), a, b, c, d)

        if not 1 <= arrays <= 4:
            raise ValueError(f"A kernel takes 1 to 4 arrays, not {arrays}.")
        return on_launch([one, two, three, four][arrays - 1])


def launch(
    kernel: Callable[..., Any], threads: int, *arrays: np.ndarray, block: int = 256
) -> list[np.ndarray]:
    """Copy the arrays to the card, run the kernel in whole blocks, and return what they became."""
    import cupy

    on_card = tuple(cupy.asarray(array, order="C") for array in arrays)
    with warnings.catch_warnings(action="ignore"):  # that a decorator in the source is passed over
        as_raw_kernel(kernel, len(arrays))((-(-threads // block),), (block,), on_card)
    return [array.get() for array in on_card]
