"""Grades as a learner's progress, a teacher's summary, a sheet and feedback files."""

import csv
import re
from collections import Counter
from pathlib import Path

from ...atomic import replacing
from .marking import Grades, Marks


def printable(text: str) -> str:
    """Learners' names and errors can hold codes that a terminal would obey."""
    text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udc7f\udd00-\udfff]", "?", text)
    return text.encode(errors="surrogateescape").decode(errors="replace")  # as in the C locale


def feedback(grades: Grades, learner: str) -> str:
    marks = grades.learners[learner]
    lines = [f"{learner}: {marks.passed} of {len(marks.verdicts)} passed", *marks.problems]
    for lesson, names in grades.lessons.items():
        verdicts = [marks.verdicts[name] for name in names]
        lines.append(f"\n{lesson}: {sum(v.passed for v in verdicts)} of {len(names)}")
        for status in ("passed", "not attempted"):
            if listed := [v.exercise for v in verdicts if v.status == status]:
                lines.append(f"  {status}: {', '.join(listed)}")
        for verdict in verdicts:
            if verdict.status == "failed":
                lines.append(
                    f"  failed: {verdict.exercise}. " + verdict.text.replace("\n", "\n    ")
                )
    return printable("\n".join(lines))


def summary(grades: Grades) -> str:
    """One learner's progress in full, or a line for each of a class and its commonest mistakes."""
    if len(grades.learners) == 1:
        return feedback(grades, next(iter(grades.learners)))
    lines, mistakes = [], Counter[tuple[str, str]]()
    for learner, marks in grades.learners.items():
        counts = Counter(verdict.status for verdict in marks.verdicts.values())
        statuses = ", ".join(f"{counts[s]} {s}" for s in ("passed", "failed", "not attempted"))
        lines += [f"{learner}: {statuses}", *(f"  {problem}" for problem in marks.problems)]
        mistakes.update((v.exercise, cause) for v in marks.verdicts.values() for cause in v.causes)
    if mistakes:
        lines.append("\nThe commonest mistakes, and how many made each:")
        lines += [f"{n:4}  {name}: {cause}" for (name, cause), n in mistakes.most_common(10)]
    return printable("\n".join(lines))


def as_text(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would make a formula, date or other number."""
    formula = cell.lstrip()[:1] in tuple("=+-@＝＋－＠")
    altered = re.fullmatch(r"[\d\W]+|\d+[eE]\d+", cell) and not re.fullmatch(r"[1-9]\d{0,10}", cell)
    return f"'{cell}" if formula or altered else cell


def row(learner: str, marks: Marks) -> list[str | int]:
    results = [
        f"failed: {'; '.join(v.causes) or v.text.splitlines()[0]}"
        if v.status == "failed"
        else v.status
        for v in marks.verdicts.values()
    ]
    name, *texts = (as_text(printable(t)) for t in [learner, *results, " ".join(marks.problems)])
    return [name, marks.passed, len(marks.verdicts), *texts]


def write_sheet(grades: Grades, path: Path) -> None:
    """A row for each learner and a column for each exercise. The BOM tells Excel it is UTF-8."""
    names = next(iter(grades.learners.values())).verdicts
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(["learner", "passed", "out of", *names, "problems"])
        sheet.writerows(row(learner, marks) for learner, marks in grades.learners.items())


def write_feedback(grades: Grades, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for learner in grades.learners:
        with replacing(folder / f"{learner}.txt") as partial:
            partial.write_text(feedback(grades, learner) + "\n", encoding="utf-8")
