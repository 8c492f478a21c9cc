"""Finding the answers that a learner has saved in notebooks, without running the demonstrations."""

import ast
import contextlib
import dis
import io
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any

from ..errors import InputError
from .exercises import exercise

CHECK = re.compile(r"""exercise\(\s*["'](\w+)["']\s*\)\s*\.check""")
MAX_NOTEBOOK_BYTES = 200 << 20


@dataclass(frozen=True)
class Broken:
    """In place of an answer whose cell does not run."""

    why: str


def checked_answer(statement: ast.AST) -> tuple[str, ast.expr] | None:
    """The name and the answer, if the statement holds `exercise("name").check(answer)`."""
    for node in ast.walk(statement) if isinstance(statement, ast.Expr | ast.Assign) else ():
        match node:
            case ast.Call(
                ast.Attribute(ast.Call(ast.Name("exercise"), [ast.Constant(str(name))]), "check"),
                [answer],
            ):
                return name, answer
    return None


def code_cells(path: Path) -> list[str]:
    try:
        if path.stat().st_size > MAX_NOTEBOOK_BYTES:
            raise ValueError(f"it is over {MAX_NOTEBOOK_BYTES >> 20} MiB")
        cells = json.loads(path.read_bytes())["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError, OSError) as error:
        raise InputError(f"{path.name} is not a readable notebook ({error}).") from None


def parse(source: str) -> list[ast.stmt]:
    """A cell's statements, with IPython's magics and shell lines left out."""
    try:
        return ast.parse(source).body
    except SyntaxError:
        return ast.parse(re.sub(r"(?m)^([ \t]*)(?:[%!].*|[\w.]+\?+)$", r"\1pass", source)).body


def compiled(statement: ast.stmt) -> CodeType:
    return compile(ast.Module([statement], []), "<notebook>", "exec")


def reads(code: CodeType) -> set[str]:
    """The notebook's variables that this code, or a function in it, refers to."""
    loads = ("LOAD_NAME", "LOAD_GLOBAL")
    names = {step.argval for step in dis.get_instructions(code) if step.opname in loads}
    return names.union(*(reads(each) for each in code.co_consts if isinstance(each, CodeType)))


def writes(code: CodeType) -> set[str]:
    return {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_NAME"}


@dataclass
class Step:
    statement: ast.stmt
    cell: int
    check: tuple[str, ast.expr] | None
    code: CodeType


def steps_of(cells: list[str], names: Collection[str]) -> tuple[list[Step], dict[str, Broken]]:
    """The notebook's statements, and the exercises whose cells are not valid Python."""
    steps: list[Step] = []
    broken: dict[str, Broken] = {}
    for cell, source in enumerate(cells):
        try:
            for statement in parse(source):
                check = checked_answer(statement)
                code = compiled(
                    ast.copy_location(ast.Expr(check[1]), statement) if check else statement
                )
                steps.append(Step(statement, cell, check, code))
        except (SyntaxError, ValueError) as error:
            why = Broken(f"Its cell is not valid Python: {error}.")
            mentioned = CHECK.findall(source) + re.findall(r"(?m)^def (\w+)", source)
            broken |= {name: why for name in mentioned if name in names}
    return steps, broken


def needed(steps: list[Step], names: Collection[str]) -> list[Step]:
    """The cells that check these exercises, and the earlier statements that those depend on."""
    answer_cells = {step.cell for step in steps if step.check and step.check[0] in names}
    wanted: set[str] = set()
    kept = []
    for step in reversed(steps):
        if step.check:
            keep = step.check[0] in names
        else:
            takes_all = isinstance(step.statement, ast.ImportFrom) and not writes(step.code)
            keep = step.cell in answer_cells or takes_all or bool(writes(step.code) & wanted)
        if keep:
            wanted |= reads(step.code)
            kept.append(step)
    return kept[::-1]


def answers_in(
    path: Path, names: Collection[str], unchecked: Collection[str] = ()
) -> Iterator[tuple[str, Any]]:
    """Each (exercise, answer) that a notebook checks. A statement that fails is passed over.

    For the exercises in `unchecked`, a variable of that name is an answer too.
    """
    cells = code_cells(path)
    steps, broken = steps_of(cells, names)
    for name in [name for name in unchecked if any(name in writes(s.code) for s in steps)]:
        steps += steps_of([f"exercise({name!r}).check({name})"], names)[0]
        steps[-1].cell = len(cells)
    yield from broken.items()
    namespace: dict[str, Any] = {"__name__": "__main__"}
    failures: dict[int, str] = {}
    for step in needed(steps, names):
        try:
            if step.check:
                answer = eval(
                    compile(ast.Expression(step.check[1]), "<notebook>", "eval"), namespace
                )
                yield step.check[0], answer
            else:
                exec(step.code, namespace)
        except (Exception, SystemExit) as error:
            why = failures.setdefault(step.cell, f"Its cell raised {type(error).__name__}: {error}")
            if step.check:
                yield step.check[0], Broken(why)


def saved_answers(*names: str, folder: str | Path = ".") -> dict[str, Any]:
    """Your passing answers to these exercises, read from the lessons saved in the folder."""
    wanted = {name: exercise(name) for name in names}
    found = {}
    for path in sorted(Path(folder).glob("[0-9][0-9]-*.ipynb")):
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                for name, answer in answers_in(path, names):
                    if wanted[name].check(answer).passed:
                        found[name] = answer
        except InputError as error:
            print(error)
    return found
