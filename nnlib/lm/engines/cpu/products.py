"""Matrix products: by BLAS in float32, or with bfloat16 factors where the CPU does those faster."""

from typing import Any

import numpy as np

from .native import call, f32, i32, kernel
from .vectors import COLUMNS, ROWS, multiply, pack, transpose

# A product is done in blocks, whose factors are packed into scratch memory that stays in the cache.
BLOCK, WIDTH = 512, 256  # rows and inner entries; columns
BLOCK_BYTES = 4 * (BLOCK + 32) * (BLOCK // 2 + 32)
SCRATCH_BYTES = 3 * BLOCK_BYTES


@kernel
def gemm(blas: Any, a: Any, a_t: bool, b: Any, b_t: bool, out: Any, add: bool) -> None:
    """out = a @ b, or += with `add`; a_t and b_t transpose. Rows may be slices of longer ones.

    `blas` is the addresses of sgemm and of this thread's scratch memory, which is 0 for float32.
    """
    left, right = (a.ctypes.data, a.strides[0], a_t), (b.ctypes.data, b.strides[0], b_t)
    sizes = out.shape[0], out.shape[1], a.shape[0] if a_t else a.shape[1]
    product(
        blas,
        integers(left),
        integers(right),
        integers((out.ctypes.data, out.strides[0], add)),
        sizes,
    )


@kernel
def integers(three: Any) -> Any:
    return np.int64(three[0]), np.int64(three[1]), np.int64(three[2])


@kernel
def padded(words: int) -> int:
    """Bytes in an odd number of cache lines, so that rows spread over the whole cache."""
    return 64 * ((words + 15) // 16 | 1)


@kernel
def pack_pairs(
    to: int, to_stride: int, source: int, stride: int, along_rows: bool, lines: int, inner: int
) -> None:
    """Entry k of the inner dimension is paired with entry k + half, and the layout is kept."""
    half = (inner + 1) // 2
    for row in range(lines if along_rows else half):
        first = source + row * stride
        second = first + (4 * half if along_rows else half * stride)
        count = half if along_rows else lines
        second_count = inner - half if along_rows else lines * (row + half < inner)
        for j in range(0, count, 16):
            at = 4 * j
            pack((to + row * to_stride + at, first + at, count - j, second + at, second_count - j))


@kernel
def product(blas: Any, left: Any, right: Any, result: Any, sizes: Any) -> None:
    (sgemm, scratch), (m, n, inner) = blas, sizes
    (a, a_row, a_t), (b, b_row, b_t), (out, out_row, add) = left, right, result
    if m == 0 or n == 0:
        return
    if not scratch:  # Fortran sees each matrix transposed, so it is asked for outᵀ = bᵀ @ aᵀ
        flags = np.uint8(84 if b_t else 78), np.uint8(84 if a_t else 78)  # "T" or "N"
        inputs = f32(1), b, i32(b_row // 4), a, i32(a_row // 4)
        call(
            sgemm,
            flags + (i32(n), i32(m), i32(inner)) + inputs + (f32(add), out, i32(out_row // 4)),
        )
        return
    packed, spare = scratch + BLOCK_BYTES, scratch + 2 * BLOCK_BYTES
    for k in range(0, inner, BLOCK):
        depth = min(BLOCK, inner - k)
        steps = (depth + 1) // 2
        for i in range(0, m, BLOCK):
            rows = min(BLOCK, m - i)
            stride = padded(rows if a_t else steps)
            corner = a + (k * a_row + 4 * i if a_t else i * a_row + 4 * k)
            pack_pairs(scratch, stride, corner, a_row, a_t == 0, rows, depth)
            down, along = (4, stride) if a_t else (stride, 4)
            for j in range(0, n, WIDTH):
                columns = min(WIDTH, n - j)
                line, wide = padded(columns), padded(steps)
                corner = b + (j * b_row + 4 * k if b_t else k * b_row + 4 * j)
                to, to_stride = (spare, wide) if b_t else (packed, line)
                pack_pairs(to, to_stride, corner, b_row, b_t != 0, columns, depth)
                for c in range(0, columns if b_t else 0, 16):
                    for s in range(0, steps, 16):
                        transpose((packed + s * line + 4 * c, line, spare + c * wide + 4 * s, wide))
                for r in range(0, rows, ROWS):
                    for c in range(0, columns, COLUMNS):
                        factors = scratch + r * down, down, along, packed + 4 * c, line, steps
                        place = (
                            out + (i + r) * out_row + 4 * (j + c),
                            out_row,
                            rows - r,
                            columns - c,
                        )
                        multiply(factors + place + (np.int64(add or k > 0),))
