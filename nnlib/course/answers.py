"""Finding the answers that a learner has saved in notebooks."""

import ast
import contextlib
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .exercises import exercise

DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


def checked_answer(statement: ast.AST) -> tuple[str, ast.expr] | None:
    """The name and the answer, if this is the statement `exercise("name").check(answer)`."""
    match statement:
        case ast.Expr(
            ast.Call(
                ast.Attribute(ast.Call(ast.Name("exercise"), [ast.Constant(str(name))]), "check"),
                [answer],
            )
        ):
            return name, answer
    return None


def answers_in(path: Path) -> Iterator[tuple[str, Any]]:
    """Each (exercise name, answer) in a notebook.

    This runs the cells that hold a check, and the imports and definitions of the others, so the
    demonstrations cost no time. A statement that fails is passed over.
    """
    from IPython.core.inputtransformer2 import TransformerManager

    namespace: dict[str, Any] = {"__name__": "__main__"}
    for cell in json.loads(path.read_bytes())["cells"]:
        if cell["cell_type"] != "code":
            continue
        try:
            body = ast.parse(TransformerManager().transform_cell("".join(cell["source"]))).body
        except SyntaxError:
            continue
        holds_a_check = any(map(checked_answer, body))
        for statement in body:
            with contextlib.suppress(Exception):
                if check := checked_answer(statement):
                    expression = compile(ast.Expression(check[1]), path.name, "eval")
                    yield check[0], eval(expression, namespace)
                elif holds_a_check or isinstance(statement, DEFINITIONS):
                    exec(compile(ast.Module([statement], []), path.name, "exec"), namespace)


def saved_answers(*names: str, folder: str | Path = ".") -> dict[str, Any]:
    """Your passing answers to these exercises, read from the lessons saved in the folder."""
    wanted = {name: exercise(name) for name in names}
    found: dict[str, Any] = {}
    for path in sorted(Path(folder).glob("[0-9][0-9]-*.ipynb")):
        text = path.read_bytes()
        if not any(f'exercise(\\"{name}\\").check'.encode() in text for name in names):
            continue
        with contextlib.redirect_stdout(io.StringIO()):
            try:
                answers = list(answers_in(path))
            except ValueError as error:
                raise ValueError(f"{path.name} is not a readable notebook: {error}") from None
            found |= {n: a for n, a in answers if n in wanted and wanted[n].check(a).passed}
    return found
