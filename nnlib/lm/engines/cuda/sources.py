"""The kernels' source, and their parameters. CuPy checks no argument, so launches do it here."""

import functools
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

FOLDER = Path(__file__).with_name("kernels")
# What a pointer of each type points at: its entries' dtype, and the alignment that it needs.
POINTERS = {
    "int": ("int32", 4),
    "float": ("float32", 4),
    "Float4": ("float32", 16),
    "bf16": ("bfloat16", 2),
    "Half4": ("bfloat16", 8),
    "Half8": ("bfloat16", 16),
    "Step": ("float64", 8),
}


class Parameter(NamedTuple):
    const: bool
    type: str
    pointer: bool
    name: str


class Kernel(NamedTuple):
    file: str
    parameters: list[Parameter]
    text: str


def source(file: str) -> str:
    """A .cu file with its header in place, so that CuPy's cache notices a change in either."""
    header = (FOLDER / "common.cuh").read_text(encoding="utf-8")
    return (FOLDER / file).read_text(encoding="utf-8").replace('#include "common.cuh"', header)


@functools.cache
def kernels() -> dict[str, Kernel]:
    found = {}
    for path in sorted(FOLDER.glob("*.cu")):
        pattern = r"(?:^//.*\n)*^KERNEL (\w+)\(([^)]*)\)(?s:.*?)^}"
        for match in re.finditer(pattern, path.read_text(encoding="utf-8"), re.MULTILINE):
            parts = re.findall(r"(const )?(\w+)(\*?) (\w+)", match[2])
            parameters = [
                Parameter(bool(c), kind, bool(star), name) for c, kind, star, name in parts
            ]
            found[match[1]] = Kernel(path.name, parameters, match[0])
    return found


def address(array: Any) -> int:
    return array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr


def checked_arguments(name: str, arguments: tuple[Any, ...], array_type: type) -> tuple[Any, ...]:
    """The arguments in the kernel's own types, with a null pointer for None."""
    parameters = kernels()[name].parameters
    if len(arguments) != len(parameters):
        raise TypeError(f"{name} takes {len(parameters)} arguments, not {len(arguments)}.")
    result: list[Any] = []
    for parameter, value in zip(parameters, arguments, strict=True):
        if parameter.pointer and value is None:
            result.append(np.intp(0))
        elif parameter.pointer and isinstance(value, array_type) and fits(value, parameter.type):
            result.append(value)
        elif not parameter.pointer and parameter.type == "int" and isinstance(value, int):
            result.append(np.int32(value))  # raises if it overflows
        elif not parameter.pointer and parameter.type == "float" and isinstance(value, float):
            result.append(np.float32(value))
        else:
            wanted = parameter.type + "*" * parameter.pointer
            given = f"{type(value).__name__} {getattr(value, 'dtype', '')}".strip()
            raise TypeError(f"{name}: {parameter.name} is a {wanted}, which this {given} is not.")
    return tuple(result)


def fits(array: Any, kind: str) -> bool:
    dtype, alignment = POINTERS[kind]
    return array.dtype.name == dtype and array.flags.c_contiguous and not address(array) % alignment
