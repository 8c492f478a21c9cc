"""Numbering the runs of characters between spaces, which is most of the cost of reading a text."""

import itertools
import re
from collections import defaultdict

import numpy as np

PIECE = 1 << 18  # bytes at a time, so that the arrays stay in the cache
SLOT_BITS = 17
# FILL[n] sets all but the first n bytes of a 64-bit number to 0xff, a byte that UTF-8 never has.
FILL = np.array([(2**64 - 1) << 8 * n & (2**64 - 1) for n in range(9)], np.uint64)


def numbering(*first: str | bytes) -> defaultdict:
    """A dictionary that gives each new key the next number."""
    return defaultdict(itertools.count(len(first)).__next__, zip(first, itertools.count()))


def number_runs(data: bytes) -> tuple[list[bytes], np.ndarray]:
    """The distinct runs between ASCII white space, and the number of each run of the data.

    A line break is a run too, number 0, and one more is added at the end.

    A dictionary gives the numbers. In front of it is a table of recent runs, each held as two
    64-bit numbers, in which NumPy can look up a whole piece's runs at once.
    """
    numbers, space = numbering(b"\n"), re.compile(rb"\s|\Z")
    table = np.zeros((1 << min(SLOT_BITS, max(len(data), 2).bit_length()), 3), np.uint64)
    table[:, :2] = FILL[0]  # as for a run of no bytes, which there never is
    shift = 65 - len(table).bit_length()
    pieces, start = [], 0
    while start < len(data):  # early pieces are short, as they miss the table often
        stop = next(space.finditer(data, start + min(PIECE, start + 4096))).end()
        piece, start = b" " + data[start:stop] + b" " * 17, stop
        starts, stops = find_runs(np.frombuffer(piece, np.uint8))
        lengths = stops - starts
        eights = np.ndarray(len(piece) - 7, "<u8", piece, strides=1)  # the 8 bytes from each place
        low = eights[starts] | FILL.take(lengths, mode="clip")
        high = eights[starts + 8] | FILL.take(lengths - 8, mode="clip")
        slots = ((low * 0x9E3779B97F4A7C15 + high * 0xC2B2AE3D27D4EB4F) >> shift).view(np.int64)
        found = table.take(slots, axis=0)
        codes = found[:, 2].astype(np.int32)
        new = np.flatnonzero((found[:, 0] != low) | (found[:, 1] != high) | (lengths > 16))
        spans = zip(starts[new].tolist(), stops[new].tolist(), strict=True)
        codes[new] = [numbers[piece[a:b]] for a, b in spans]
        new = new[lengths[new] <= 16]
        table[slots[new]] = np.column_stack([low[new], high[new], codes[new].astype(np.uint64)])
        pieces.append(codes)
    return list(numbers), np.concatenate([*pieces, np.zeros(1, np.int32)])


def find_runs(piece: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run starts and stops, in bytes that begin and end with a space."""
    solid, line_break = (piece != 32) & (piece - 9 > 4), piece == 10  # 9 to 13 are white space too
    starts = np.flatnonzero((solid[1:] > solid[:-1]) | line_break[1:]) + 1
    return starts, np.flatnonzero((solid[:-1] > solid[1:]) | line_break[:-1]) + 1
