"""The hidden tests' side of a problem set. This module runs inside the notebook's kernel."""

import ast
import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, Literal

import numpy as np
import sympy as sp
from IPython import get_ipython
from IPython.display import display

from logitbook.homework.diagnose import judge
from logitbook.homework.evaluate import evaluator
from logitbook.homework.recorded import Answer, Case, Problem, unpack

RECORDING = "LOGITBOOK_RECORDING"  # set in the kernel's environment by the `record` command
RECORD_TYPE = "application/vnd.logitbook.recorded+json"
LIBRARIES = ("logitbook", "sklearn", "statsmodels", "glum")
COUNTS = {"visible": (5, 2), "hidden": (8, 3)}  # ordinary and extreme inputs for each answer

Draw = Callable[[np.random.Generator], Mapping[str, Any]]


class Refused(AssertionError):
    """A hidden test failed. The message shows none of its inputs, so a student may read it."""


class Examiner:
    """The `examine` that the hidden tests call, with the values that students never receive."""

    def __init__(self, namespace: Mapping[str, Any], values: str) -> None:
        self.namespace = namespace
        self.values = values

    def __call__(
        self,
        number: str,
        *names: str,
        inputs: Draw,
        extreme: Draw | None = None,
        returns: Sequence[str] = (),
        without: Sequence[str] = (),
        start: str | None = None,
        ends_in: Sequence[str] = (),
        rtol: float = 1e-6,
        atol: float = 1e-9,
    ) -> None:
        """Raise `Refused` unless the variables `names` give the recorded values.

        The keywords say how to record those values; docs/instructors.md describes them.
        """
        if not os.environ.get(RECORDING):
            self._test(number, names)
            return
        if ends_in and not start:
            raise ValueError("ends_in= describes a Derivation, so it needs start= too")
        record = {}
        for audience, counts in COUNTS.items():
            answers = []
            for name in names:
                kind = _kind(self.namespace[name], start)
                forbidden = [*LIBRARIES, *without] if kind == "function" else []
                blank = Answer(
                    name, kind, [], rtol, atol, list(returns), forbidden, start, list(ends_in)
                )
                seed = zlib.crc32(f"{number} {name} {audience}".encode())
                answers.append(self._record(blank, (inputs, extreme), counts, seed))
            record[audience] = asdict(Problem(number, answers))
        display({RECORD_TYPE: record}, raw=True)

    def _test(self, number: str, names: Sequence[str]) -> None:
        answers = [a for a in unpack(self.values)[number].answers if a.name in names]
        if len(answers) != len(names):
            raise LookupError("no values are recorded: run `python -m booktools.homework record`")
        verdicts = [judge(answer, self.namespace) for answer in answers]
        if faults := [verdict.message for verdict in verdicts if verdict.status != "right"]:
            raise Refused(" ".join(faults))

    def _record(
        self, answer: Answer, draws: Sequence[Draw | None], counts: Sequence[int], seed: int
    ) -> Answer:
        rng = np.random.default_rng(seed)
        cases = [
            Case({name: _rounded(x) for name, x in draw(rng).items()}, [], extreme)
            for draw, count, extreme in zip(draws, counts, (False, True), strict=True)
            if draw
            for _ in range(count)
        ]
        evaluate = evaluator(replace(answer, cases=cases), self.namespace)
        cases = [replace(c, outputs=[_rounded(x) for x in evaluate(c.inputs)]) for c in cases]
        if all(case.outputs == cases[0].outputs for case in cases):
            raise ValueError(f"`{answer.name}` is the same at every input, so a guess would pass")
        return replace(answer, cases=cases)


def _kind(solution: object, start: str | None) -> Literal["expression", "derivation", "function"]:
    if start:
        return "derivation"
    return "function" if callable(solution) and not isinstance(solution, sp.Basic) else "expression"


def _rounded(value: Any) -> Any:
    """Drop the last digits, which differ between machines and would only lengthen the notebook."""
    array = np.asarray(value)
    if array.dtype.kind != "f":
        return array.tolist()
    if not np.isfinite(array).all():
        raise ValueError("an input, or the solution's value there, is not finite")
    return np.vectorize(lambda x: float(f"{x:.11g}"), otypes=[float])(array).tolist()


def run(code: str) -> None:
    """Run hidden tests on a copy of the student's variables, so that they leave nothing behind."""
    namespace = {**get_ipython().user_ns, "globals": globals}  # the tests need the built-in one
    faults = []
    # One statement at a time, so that feedback covers every answer and not just the first to fail.
    for statement in ast.parse(code).body:
        try:
            exec(compile(ast.Module([statement], []), "<hidden tests>", "exec"), namespace)
        except Refused as fault:
            faults.append(str(fault))
    if faults:
        raise Refused(" ".join(faults))
