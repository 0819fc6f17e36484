"""The `check` that a student calls beneath each answer."""

from collections.abc import Mapping
from textwrap import indent
from typing import Any

from logitbook._support.markup import say
from logitbook.homework.diagnose import judge
from logitbook.homework.recorded import Problem, unpack

SIGNS = {"right": "✓", "wrong": "✗", "unanswered": "…"}


class SelfCheck:
    """Compare a notebook's answers with the values that the solutions gave at seeded inputs.

    The set-up cell of each problem set makes one, called ``check``. Then ``check("1.3")`` reports
    on one problem, and ``check()`` on all. Any expression or function that is equivalent to the
    solution on the problem's domain is right. For a wrong one the report names the kind of mistake
    (a sign, a constant factor or offset, a transpose, an inverse, a square, a mean for a sum, a
    shape, overflow) or else gives an input at which it fails. A check prints, and never raises.

    Parameters
    ----------
    namespace : mapping
        Where to look for the answers, by name: the notebook's ``globals()``.
    values : str
        The inputs and results, as the problem set carries them.

    Examples
    --------
    This set has one problem, which asks for the derivative of :math:`x^3` as ``slope``.

    >>> import sympy as sp
    >>> values = (
    ...     "1:eNqFj80KwjAMx98l5yp2A8W9ytih04jFrh1Jygaj727GQJgevP0/8gtJu0DMQ48EDdijBQMu8oTE0L"
    ...     "RauQG14JBG1Orl410tziMhs09Rs5tj3IZ9HLOoXGCGxhYDKcuWtHVnlBLCdd3DBcZivoBqB9jqP1HviO"
    ...     "ryS2hCkoJeg4fTWV/7mKs2KJniiurY5OWpuzbD4khlzCGUrnRvCfhg/Q=="
    ... )
    >>> answers = {}
    >>> check = SelfCheck(answers, values)
    >>> check("1.1")
    … 1.1  `slope` is not answered yet.
    >>> answers["slope"] = sp.Symbol("x") ** 2
    >>> check("1.1")
    ✗ 1.1  `slope` is off by a constant factor.
    >>> answers["slope"] *= 3
    >>> check("1.1")
    ✓ 1.1  `slope` is right.
    """

    def __init__(self, namespace: Mapping[str, Any], values: str) -> None:
        self._namespace = namespace
        self._values = values

    def __call__(self, number: str | None = None) -> None:
        """Report on the problem with this number, or briefly on every problem."""
        try:
            problems = unpack(self._values)
        except ValueError as reason:
            say(f"Nothing was checked, because {reason}.")
            return
        if number is None:
            passed = sum(self._report(problem, brief=True) for problem in problems.values())
            say(f"\n{passed} of {len(problems)} checked problems are right.")
        elif str(number) in problems:
            self._report(problems[str(number)], brief=False)
        else:
            say(f"There is no check for {number!r}. This set checks {', '.join(problems)}.")

    def _report(self, problem: Problem, *, brief: bool) -> bool:
        verdicts = [judge(answer, self._namespace) for answer in problem.answers]
        for verdict in verdicts:
            say(f"{SIGNS[verdict.status]} {problem.number}  {verdict.message}")
            if verdict.detail and not brief:
                say(indent(verdict.detail, " " * 7))
        return all(verdict.status == "right" for verdict in verdicts)
