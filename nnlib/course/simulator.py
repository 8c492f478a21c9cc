"""Runs a kernel, written as a Python function of one thread, and notes all that it touches.

A GPU promises nothing about the order of its threads. This simulator takes an unkind one: every
thread reads memory as it was at the launch (or as it wrote it itself), and then the writes land.
"""

import inspect
import numbers
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .checker.describe import describe_error
from .checker.verdict import COLOURS, Note

Kernel = Callable[..., Any]
BLOCK = 8  # threads; a card takes 256 or so, which would be too many to draw
MOST_ACCESSES = 10_000  # by one thread, beyond which its loop is taken to be endless


class Cell(NamedTuple):
    array: str
    at: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.array}[{', '.join(map(str, self.at))}]"


class Access(NamedTuple):
    action: str  # "reads", "writes" or "adds to"
    cell: Cell


class Fault(NamedTuple):
    """Why a thread was stopped. `text` goes on from "Thread 3"."""

    cause: str
    text: str
    cell: Cell | None = None


class _Stopped(BaseException):
    """Carries a Fault, past any `except Exception` in the kernel."""


@dataclass
class Thread:
    accesses: list[Access] = field(default_factory=list)
    written: dict[Cell, Any] = field(default_factory=dict)  # what it sees there from now on
    changes: list[tuple[Access, Any]] = field(default_factory=list)
    fault: Fault | None = None
    returned: Any = None


class View:
    """An array, or a row of it, as one thread has it: a number at a time, with checked indices."""

    def __init__(self, name: str, data: np.ndarray, thread: Thread, row: tuple = ()) -> None:
        self._name, self._data, self._thread, self._row = name, data, thread, row
        self.shape = data.shape[len(row) :]
        self.size, self.ndim = int(np.prod(self.shape)), len(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[k] for k in range(len(self)))

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        text = (
            f"uses a slice, a row or the whole of `{self._name}` at once. A thread reads and "
            "writes single numbers, with one index for each axis"
        )
        raise _Stopped(Fault("not one number", text))

    __array__ = __matmul__ = __add__ = __radd__ = __mul__ = __rmul__ = _refuse

    def _index(self, index: Any) -> tuple[int, ...]:
        parts = index if isinstance(index, tuple) else (index,)
        for part in parts:
            if isinstance(part, View):
                part._refuse()
            if isinstance(part, float):
                text = (
                    f"indexes `{self._name}` with the float {part:g}. An index is a whole number: "
                    "`/` gives a float, and `//` does not"
                )
                raise _Stopped(Fault("float index", text))
            if not isinstance(part, numbers.Integral):
                self._refuse()
        if len(parts) > self.ndim:
            raise IndexError(f"{len(parts)} indices for {self._name}, of shape {self.shape}")
        return (*self._row, *map(int, parts))

    def _access(self, action: str, index: Any) -> Access:
        cell, shape = Cell(self._name, self._index(index)), self._data.shape
        if len(cell.at) < len(shape):
            self._refuse()
        if min(cell.at) < 0:
            text = f"{action} `{cell}`. In CUDA C a negative index does not count from the end"
            raise _Stopped(Fault("negative index", text, cell))
        if any(k >= n for k, n in zip(cell.at, shape, strict=True)):
            text = f"{action} `{cell}`, which is out of bounds for the shape {shape}"
            raise _Stopped(Fault("out of bounds", text, cell))
        if len(self._thread.accesses) >= MOST_ACCESSES:
            text = f"seems to loop for ever: it was stopped after {MOST_ACCESSES:,} accesses"
            raise _Stopped(Fault("endless", text))
        self._thread.accesses.append(access := Access(action, cell))
        return access

    def _value(self, cell: Cell) -> Any:
        return self._thread.written.get(cell, self._data[cell.at].item())

    def __getitem__(self, index: Any) -> Any:
        if len(at := self._index(index)) < self._data.ndim:
            return View(self._name, self._data, self._thread, at)
        return self._value(self._access("reads", index).cell)

    def _change(self, action: str, index: Any, value: Any) -> None:
        if isinstance(value, View):
            value._refuse()
        access = self._access(action, index)
        if not isinstance(value, numbers.Real):
            raise TypeError(f"{access.cell} holds one number, and was given {value!r}")
        value = self._data.dtype.type(value).item()
        before = self._value(access.cell) if action == "adds to" else 0
        self._thread.written[access.cell] = before + value
        self._thread.changes.append((access, value))

    def __setitem__(self, index: Any, value: Any) -> None:
        self._change("writes", index, value)


def atomic_add(array: Any, index: Any, value: Any) -> None:
    """array[index] += value, as one step that no other thread can get into the middle of."""
    if isinstance(array, np.ndarray):  # a kernel that is called by hand
        array[index] += value
    elif isinstance(array, View):
        array._change("adds to", index, value)
    else:
        raise TypeError("atomic_add takes the array itself, then the index, then the value")


@dataclass(frozen=True, repr=False)
class Trace:
    """What each thread of a launch did. Those from number `wanted` on are surplus."""

    wanted: int
    threads: list[Thread]

    def users(self) -> dict[Cell, dict[int, set[str]]]:
        """For each cell, the threads that touch it, and how."""
        users: dict[Cell, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for i, thread in enumerate(self.threads):
            for action, cell in thread.accesses:
                users[cell][i].add(action)
        return dict(users)

    def races(self) -> dict[Cell, list[int]]:
        """The cells that several threads use, unless all only read or all only add atomically."""
        return {
            cell: list(users)
            for cell, users in self.users().items()
            if len(users) > 1 and set().union(*users.values()) not in ({"reads"}, {"adds to"})
        }

    def problems(self) -> dict[str, str]:
        """A sentence or two for each kind of thing that went wrong, by its cause."""
        found: dict[str, list[int]] = defaultdict(list)
        for i, thread in enumerate(self.threads[: self.wanted]):
            if thread.fault:
                found[thread.fault.cause].append(i)
        problems = {}
        for cause, (first, *rest) in found.items():
            others = f" The same goes for {listed(rest)}." if rest else ""
            problems[cause] = f"Thread {first} {deed(self.threads[first])}.{others}"
        if races := Trace(self.wanted, self.threads[: self.wanted]).races():
            cell, racers = next(iter(races.items()))
            all_write = all(cell in self.threads[i].written for i in racers)
            problems["race"] = (
                f"A race: {listed(racers)} {'both' if len(racers) == 2 else 'all'} "
                + (f"write `{cell}`" if all_write else f"use `{cell}` while it is being changed")
                + ", so the result depends on their timing."
                + (f" In all, {len(races)} cells have a race." if len(races) > 1 else "")
            )
        return problems | self._unguarded()

    def _unguarded(self) -> dict[str, str]:
        surplus = range(self.wanted, len(self.threads))
        # A fault that every thread has, such as a misspelt name, says nothing about the guard.
        usual = {t.fault.cause for t in self.threads[: self.wanted] if t.fault and not t.fault.cell}
        busy = [
            i
            for i in surplus
            if self.threads[i].changes or ((f := self.threads[i].fault) and f.cause not in usual)
        ]
        if not busy:
            return {}
        seen = f"Thread {busy[0]} {deed(self.threads[busy[0]])}."
        if busy == [self.wanted] and len(surplus) > 1:
            why = f"The guard is off by one: the work is for threads 0 to {self.wanted - 1}."
            return {"guard off by one": f"{why} {seen}"}
        why = (
            f"There is work for {self.wanted} threads, but whole blocks make {len(self.threads)}, "
            "and no guard stops the surplus ones in time."
        )
        return {"missing guard": f"{why} {seen}"}

    def _note(self) -> Note:
        title = f"{len(self.threads)} threads ran."
        if problems := self.problems():
            return Note(title, "\n".join(problems.values()), COLOURS["failed"])
        return Note(title, "All stayed in bounds, and there was no race.", COLOURS["passed"])

    def __repr__(self) -> str:
        return repr(self._note())

    def _repr_html_(self) -> str:
        return self._note()._repr_html_()


def deed(thread: Thread) -> str:
    """The thread's fault, or else its first write."""
    if thread.fault:
        return thread.fault.text
    action, cell = thread.changes[0][0]
    return f"{action} `{cell}`"


def listed(threads: Sequence[int]) -> str:
    """ "thread 3", "threads 3 and 5" or "threads 3, 5, 8 and 4 more"."""
    *first, last = [*map(str, threads[:3]), f"{len(threads) - 3} more"] if threads[4:] else threads
    return f"threads {', '.join(map(str, first))} and {last}" if first else f"thread {last}"


def array_names(kernel: Kernel, count: int) -> list[str]:
    """What the kernel calls its arrays."""
    names = list(inspect.signature(kernel).parameters)[1:]
    return names if len(names) == count else [f"array{k}" for k in range(1, count + 1)]


def launch(
    kernel: Kernel,
    threads: int,
    *arrays: np.ndarray,
    block: int = BLOCK,
    names: Sequence[str] | None = None,
) -> Trace:
    """Call kernel(i, *arrays) for at least so many threads i, in whole blocks.

    The arrays change in place. A thread that goes wrong is stopped, and the others run on.
    """
    if threads < 1 or block < 1:
        raise ValueError("A launch needs at least one thread, in blocks of at least one.")
    if not all(isinstance(array, np.ndarray) and array.ndim for array in arrays):
        raise TypeError("After the number of threads, `launch` takes only NumPy arrays.")
    labels: dict[int, str] = {}  # an array that is passed twice is one piece of memory
    for name, array in zip(names or array_names(kernel, len(arrays)), arrays, strict=True):
        labels.setdefault(id(array), name)
    trace = Trace(threads, [Thread() for _ in range(threads + -threads % block)])
    for i, thread in enumerate(trace.threads):
        try:
            thread.returned = kernel(i, *(View(labels[id(a)], a, thread) for a in arrays))
        except _Stopped as stopped:
            thread.fault = stopped.args[0]
        except (Exception, SystemExit) as error:
            thread.fault = Fault("error", describe_error(error, kernel).removeprefix("it "))
    memory = {labels[id(array)]: array for array in arrays}
    for thread in trace.threads:
        for (action, (name, at)), value in thread.changes:
            memory[name][at] = value + (memory[name][at] if action == "adds to" else 0)
    return trace
