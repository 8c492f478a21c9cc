"""Running lessons from outside, for their authors, the tests and the benchmarks.

`python -m nnlib.course.authoring lessons/*.ipynb` runs lessons again and stores their outputs.
"""

import ast
import copy
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import ipywidgets as ui
import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

from .answers import checked_answer
from .exercises import exercise
from .widgets.base import WIDGET_VIEW, LiveWidget, Widget

METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"},
    "language_info": {"name": "python"},
}
# Texts that a learner might type: nothing, unknown words, markup, formulas and Chinese.
AWKWARD_TEXTS = ["", "zzyzx qwfp", "<script>alert(1)</script> $x^$ =1+1", "我们 学习", "the " * 40]


def execute(notebook: NotebookNode, folder: Path) -> NotebookNode:
    """A copy of the notebook, run from top to bottom in a fresh kernel."""
    return NotebookClient(
        copy.deepcopy(notebook),
        timeout=600,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(folder)}},
    ).execute()


def refresh(path: Path) -> None:
    """Run a lesson, and store it without what means nothing once the kernel has gone."""
    notebook = execute(nbformat.read(path, 4), path.parent)
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET_VIEW, None)
    nbformat.write(notebook, path)


def exercise_cells(notebook: NotebookNode) -> dict[str, NotebookNode]:
    """The cells that end in `exercise("name").check(...)`, by name."""
    cells = {}
    for cell in notebook.cells:
        body = ast.parse(cell.source).body if cell.cell_type == "code" else []
        if body and (check := checked_answer(body[-1])):
            cells[check[0]] = cell
    return cells


def with_solutions(notebook: NotebookNode) -> NotebookNode:
    """A copy of the lesson with each solution pasted over its stub."""
    notebook = copy.deepcopy(notebook)
    for name, cell in exercise_cells(notebook).items():
        cell.source = f'{exercise(name).solution()}\n\nexercise("{name}").check({name})'
    return notebook


def settings(control: Any) -> list[Any]:
    """Values that take a control to both its ends, and through its range."""
    if hasattr(control, "options"):
        values = list(control._options_values)
        return values[:: max(1, len(values) // 6)] + values[-1:]
    if hasattr(control, "max"):
        shares = (0, 0.25, 0.5, 0.75, 1)
        steps = [control.min + share * (control.max - control.min) for share in shares]
        if isinstance(control, ui.FloatLogSlider):
            return [control.base**step for step in steps]
        return [type(control.value)(step) for step in steps]
    return [True, False] if isinstance(control.value, bool) else AWKWARD_TEXTS


def drive(widget: Widget) -> dict[str, Any]:
    """Move each control through its range, then all to each end. Raises if a redraw fails."""
    seconds, idle, began = [], [], time.perf_counter()

    def move(control: Any, value: Any) -> tuple[bytes, str]:
        if control.value != value:
            start = time.perf_counter()
            control.value = value
            seconds.append(time.perf_counter() - start)
        if widget.error:
            raise RuntimeError(f"{widget.alt} failed at {widget.values}") from widget.error
        if "<script>" in widget.readout.value:
            raise RuntimeError(f"{widget.alt} shows a user's words as HTML")
        return bytes(widget.image.value), widget.readout.value

    def advance() -> None:
        for _ in range(2 if isinstance(widget, LiveWidget) else 0):
            widget.advance()  # type: ignore[attr-defined]
            if widget.error:
                raise RuntimeError(f"{widget.alt} failed at {widget.values}") from widget.error

    for name, control in widget.controls.items():
        first = control.value
        advance()
        if len({move(control, value) for value in [first, *settings(control)]}) == 1:
            idle.append(name)
        move(control, first)
    for end in (0, -1):
        for control in widget.controls.values():
            move(control, settings(control)[end])
        advance()
    median = 1000 * statistics.median(seconds) if seconds else 0
    total = time.perf_counter() - began
    return {"alt": widget.alt, "median_ms": median, "seconds": total, "idle_controls": idle}


def with_driver(notebook: NotebookNode) -> NotebookNode:
    """A copy of the lesson whose last cell drives each widget shown, and prints JSON about it."""
    notebook = copy.deepcopy(notebook)
    source = (
        "import json as _json, nnlib.course.authoring as _a\n"
        "_shown = [w for w in get_ipython().user_ns['_oh'].values() if isinstance(w, _a.Widget)]\n"
        "_report = [_a.drive(w) for w in _shown]\n"
        "print(_json.dumps(_report))"
    )
    notebook.cells.append(nbformat.v4.new_code_cell(source))
    return notebook


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        refresh(Path(argument))
