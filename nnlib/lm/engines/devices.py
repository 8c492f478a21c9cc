"""Finding a GPU that works."""

import warnings

from ...errors import InputError


class NoGpuError(InputError):
    """There is no usable GPU. The message says why, and what to do."""


def use_gpu(index: int) -> None:
    """Have this thread use the index-th GPU, counting round if there are fewer."""
    import cupy

    cupy.cuda.Device(index % cupy.cuda.runtime.getDeviceCount()).use()


def gpu_name() -> str:
    """The name of the GPU that CuPy would use, once it has been seen to compute."""
    try:
        with warnings.catch_warnings(action="ignore"):
            import cupy
    except ImportError:
        raise NoGpuError(
            "CuPy is not installed. With an NVIDIA card, put `--extra gpu` after `uv run` (or "
            '`pip install ".[gpu]"`); for a driver older than CUDA 13, `gpu12` in its place.'
        ) from None
    try:
        cupy.arange(4).sum().item()
        return str(cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode())
    except Exception as error:  # CuPy has many error types for a missing driver or library
        raise NoGpuError(
            f"CuPy cannot use a GPU ({str(error).splitlines()[0]}). Check that `nvidia-smi` lists "
            "a card; if its CUDA version is 12, install the `gpu12` extra in place of `gpu`."
        ) from None
