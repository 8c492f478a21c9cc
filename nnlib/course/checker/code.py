"""Exercises in which a function has to give the solution's results."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .base import FunctionExercise
from .describe import describe_call, describe_difference, describe_error, named_sizes
from .mistakes import Mistake
from .outcome import Outcome, close, run
from .verdict import Verdict

Cases = Callable[[], Sequence[Sequence[Any]]]


class CodeExercise(FunctionExercise):
    """A wrong answer is explained by the mistake, or pair, that reproduces its results."""

    def __init__(
        self,
        function: Callable[..., Any],
        cases: Cases,
        hints: Sequence[str],
        mistakes: Sequence[Mistake],
        planted: Mistake | None,
    ) -> None:
        super().__init__(function, hints)
        self._make_cases = cases
        self.planted = planted
        self.mistakes = [*mistakes, planted] if planted else list(mistakes)
        self._outcomes: dict[tuple[tuple[Mistake, ...], int], Outcome] = {}

    @functools.cached_property
    def cases(self) -> Sequence[Sequence[Any]]:
        return self._make_cases()

    def wrong_answers(self) -> Iterator[tuple[str, Any]]:
        return ((m.name, self.reference.variant(m)) for m in self.mistakes if m is not self.planted)

    def _outcome(self, mistakes: tuple[Mistake, ...], i: int) -> Outcome:
        """What the solution gives on case i with these mistakes made."""
        if (mistakes, i) not in self._outcomes:
            function = self.reference.variant(*mistakes) if mistakes else self.reference.function
            assert function is not None
            self._outcomes[mistakes, i] = run(function, self.cases[i])
        return self._outcomes[mistakes, i]

    def _is_right(self, outcome: Outcome, i: int) -> bool:
        return outcome.error is None and close(outcome.value, self._outcome((), i).value)

    def _check_function(self, answer: Callable[..., Any]) -> Verdict:
        outcomes = [run(answer, case) for case in self.cases]
        if all(outcome.unfinished for outcome in outcomes):
            return self._not_attempted()
        wrong = [i for i, outcome in enumerate(outcomes) if not self._is_right(outcome, i)]
        changed = sorted({i for outcome in outcomes for i in outcome.changed})
        if not wrong and not changed:
            return Verdict(self.name, "passed", f"It is right on all {len(outcomes)} test cases.")

        explanations = self._explanations(outcomes, wrong)
        found = explanations[0] if explanations else ()
        evidence = self._evidence(answer, outcomes, wrong) if wrong else ""
        if found == (self.planted,):
            return self._not_attempted(f"The bug is still there. {evidence}")
        lines = [self._in_words(explanations)] if found else []
        if changed:
            names = " and ".join(f"`{self.reference.parameters[i]}`" for i in changed)
            lines.append(
                f"{'It also' if found else 'Your function'} changes the caller's {names} in place. "
                "Assigning to an array or a slice of it, or `+=`, writes into the caller's data; "
                "work on a copy."
            )
        if evidence:
            lines.append(evidence)
        else:
            lines.append("The numbers that it returns are right.")
        if wrong and not found and len(wrong) < len(outcomes):
            right = next(i for i in range(len(outcomes)) if i not in wrong)
            call = describe_call(self.reference.parameters, self.cases[right])
            lines.append(f"It is right with {call}, so look at what differs between the two.")
        causes = [mistake.name for mistake in found] + ["argument changed"] * bool(changed)
        return self._failed("\n".join(lines), causes)

    def _explanations(self, outcomes: list[Outcome], wrong: list[int]) -> list[tuple[Mistake, ...]]:
        """The smallest sets of mistakes that reproduce the outcomes, the closest first."""
        # Wrong numbers are the best evidence. Code that crashes on other cases may do so for
        # reasons of its own, so errors have to match only when there is nothing else to go on.
        numbers = [i for i, outcome in enumerate(outcomes) if outcome.error is None]
        evidence = numbers if set(numbers) & set(wrong) else range(len(outcomes))
        for size in (1, 2) if wrong else ():
            matches = [
                mistakes
                for mistakes in itertools.combinations(self.mistakes, size)
                if self.reference.variant(*mistakes)
                and all(outcomes[i].reproduces(self._outcome(mistakes, i)) for i in evidence)
            ]
            if size == 1 and matches and not any(self._explains(m, outcomes) for m in matches):
                # One mistake accounts for the numbers. Another may account for the crashes.
                pairs = [(one, other) for (one,) in matches for other in self.mistakes]
                matches = [pair for pair in pairs if self._explains(pair, outcomes)] or matches
            if matches:
                misses = {
                    mistakes: sum(
                        (not outcome.reproduces(theirs := self._outcome(mistakes, i)))
                        + (outcome.changed != theirs.changed)
                        for i, outcome in enumerate(outcomes)
                    )
                    for mistakes in matches
                }
                return [each for each in matches if misses[each] == min(misses.values())]
        return []

    def _explains(self, mistakes: tuple[Mistake, ...], outcomes: list[Outcome]) -> bool:
        return self.reference.variant(*mistakes) is not None and all(
            outcome.reproduces(self._outcome(mistakes, i)) for i, outcome in enumerate(outcomes)
        )

    def _in_words(self, explanations: list[tuple[Mistake, ...]]) -> str:
        first = explanations[0]
        if len(first) == 1:
            text = first[0].why
        else:
            text = f"Two mistakes together give your results.\n1. {first[0].why}\n2. {first[1].why}"
        names = [" with ".join(sorted({m.name for m in each})) for each in explanations]
        if others := [name for name in dict.fromkeys(names) if name != names[0]]:
            text += (
                f"\nIf that is not it, the same results also come from: {'; '.join(others[:3])}."
            )
        return text

    def _evidence(
        self, answer: Callable[..., Any], outcomes: list[Outcome], wrong: list[int]
    ) -> str:
        i = wrong[0]
        outcome, parameters = outcomes[i], self.reference.parameters
        if outcome.error is not None:
            seen = describe_error(outcome.error, answer)
        else:
            sizes = named_sizes(parameters, self.cases[i])
            seen = describe_difference(outcome.value, self._outcome((), i).value, sizes)
        return f"With {describe_call(parameters, self.cases[i])}, {seen}."


def code_exercise(
    cases: Cases,
    hints: Sequence[str],
    mistakes: Sequence[Mistake] = (),
    planted: Mistake | None = None,
) -> Callable[[Callable[..., Any]], CodeExercise]:
    """Turn a solution into an exercise of the same name. `cases()` gives tuples of arguments.

    With `planted`, the exercise is a bug hunt: the lesson hands out the solution with that mistake
    made, and the checker keeps the cause to itself for as long as the function behaves that way.
    """
    return lambda function: CodeExercise(function, cases, hints, mistakes, planted)
