"""Say whether an answer is right and, if not, what kind of wrong it is.

No message holds a value that the solution gave, nor the factor or offset by which an answer
misses it: either would let a student repair the formula without finding the mistake.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from logitbook.homework.evaluate import Arrays, Unanswered, Unusable, evaluator, overwritten
from logitbook.homework.recorded import Answer, Case


@dataclass(frozen=True)
class Verdict:
    """The judgement on one answer. Only `detail` may show an input, so feedback leaves it out."""

    status: Literal["right", "wrong", "unanswered"]
    message: str
    detail: str = ""


def judge(answer: Answer, namespace: Mapping[str, Any]) -> Verdict:
    """Try the variable that `answer` names at each of its recorded inputs."""
    case = None
    try:
        evaluate = evaluator(answer, namespace)
        results = []
        ordinary = [case for case in answer.cases if not case.extreme]
        for case in ordinary:
            results.append(evaluate(case.inputs))
        with np.errstate(all="ignore"):
            if verdict := _compare(answer, ordinary, results):
                return verdict
            for case in (case for case in answer.cases if case.extreme):
                if verdict := _stress(answer, case, evaluate):
                    return verdict
        changed = overwritten(answer, namespace)
    except (Unanswered, NotImplementedError):
        return Verdict("unanswered", f"`{answer.name}` is not answered yet.")
    except Unusable as reason:
        return Verdict("wrong", f"`{answer.name}` {reason}.")
    except (Exception, SystemExit) as error:  # whatever the student's code does, the check reports
        detail = f"{error}\n{_describe(case)}" if case else str(error)
        return Verdict("wrong", f"`{answer.name}` raises {type(error).__name__}.", detail)
    # The values are right, so this costs no points. But it would spoil an experiment that follows.
    advice = (
        f"But it overwrites `{changed[0]}`, which its caller may still need." if changed else ""
    )
    return Verdict("right", f"`{answer.name}` is right.", advice)


def _describe(case: Case) -> str:
    """The input, as lines that can be pasted into a cell."""
    lines = (
        f"  {name} = np.array({value})" if isinstance(value, list) else f"  {name} = {value}"
        for name, value in case.inputs.items()
    )
    return "\n".join(["Try it at", *lines])


def _close(answer: Answer, got: NDArray[np.float64], want: Any) -> bool:
    return got.shape == np.shape(want) and np.allclose(got, want, answer.rtol, answer.atol)


def _stress(answer: Answer, case: Case, evaluate: Callable[..., Arrays]) -> Verdict | None:
    try:
        got = evaluate(case.inputs)
    except ArithmeticError:
        got = [np.array(np.inf)] * len(case.outputs)
    parts = zip(answer.returns or ["result"], got, case.outputs, strict=True)
    places = [_where(answer, *part) for part in parts if not _close(answer, *part[1:])]
    if not places:
        return None
    finite = all(np.isfinite(part).all() for part in got)
    fault = "loses its accuracy" if finite else "overflows or underflows (to inf or nan)"
    message = f"`{answer.name}` is right at moderate inputs, but {fault} at large ones."
    return Verdict("wrong", message, f"Look at {places[0]}.\n{_describe(case)}")


def _where(answer: Answer, label: str, got: NDArray[np.float64], want: Any) -> str:
    """Name the first entry that is wrong, since one extreme input may try several limits."""
    if got.ndim == 0 or got.shape != np.shape(want):
        return f"the {label}"
    index = np.argwhere(~np.isclose(got, want, answer.rtol, answer.atol))[0]
    return f"entry {index.tolist()} of the {label}"


def _compare(answer: Answer, cases: list[Case], results: list[Arrays]) -> Verdict | None:
    for part, label in enumerate(answer.returns or [""]):
        subject = f"The {label} from `{answer.name}`" if label else f"`{answer.name}`"
        got = [result[part] for result in results]
        want = [np.array(case.outputs[part], dtype=float) for case in cases]
        failed = [i for i in range(len(cases)) if not _close(answer, got[i], want[i])]
        if not failed:
            continue
        if kind := _kind_of_wrong(answer, got, want) or _miscounted(answer, cases, got, want):
            return Verdict("wrong", f"{subject} {kind}.")
        first = min(failed, key=lambda i: len(str(cases[i].inputs)))  # the easiest to do by hand
        detail = _describe(cases[first])
        if got[first].shape != want[first].shape:
            shapes = f"It has shape {got[first].shape}, and should have {want[first].shape}."
            return Verdict("wrong", f"{subject} has the wrong shape.", f"{shapes}\n{detail}")
        if not np.isfinite(got[first]).all():
            return Verdict("wrong", f"{subject} is not always a finite real number.", detail)
        if all(_near(g, w) for g, w in zip(got, want, strict=True)):
            return Verdict("wrong", f"{subject} is close, but not accurate enough.", detail)
        how = "is wrong" if len(failed) == len(cases) else "is right at some inputs only"
        return Verdict("wrong", f"{subject} {how}.", detail)
    return None


def _near(got: NDArray[np.float64], want: NDArray[np.float64]) -> bool:
    return got.shape == want.shape and np.abs(got - want).max() <= 1e-3 * np.abs(want).max()


def _kind_of_wrong(answer: Answer, got: Arrays, want: Arrays) -> str | None:
    """Find one repair that mends the answer at every input, and name the fault that it undoes."""

    def mended_by(repair: Callable[[NDArray[np.float64]], Any]) -> bool:
        try:
            pairs = zip(got, want, strict=True)
            return all(_close(answer, np.asarray(repair(g)), w) for g, w in pairs)
        except np.linalg.LinAlgError:
            return False

    if mended_by(np.negative):
        return "has the wrong sign"
    if mended_by(np.transpose):
        return "is the transpose of what was asked for"
    if mended_by(np.linalg.inv) or mended_by(np.reciprocal):
        return "is the inverse of what was asked for (as a precision is of a covariance)"
    if any(g.shape != w.shape for g, w in zip(got, want, strict=True)):
        return None
    flat_got, flat_want = (np.concatenate([x.ravel() for x in xs]) for xs in (got, want))
    factor = flat_got @ flat_want / (flat_got @ flat_got)
    if mended_by(lambda g: factor * g):
        return "is off by a constant factor"
    offset = np.mean(flat_want - flat_got)
    if mended_by(lambda g: g + offset):
        return "is off by an added constant"
    if mended_by(np.sqrt):
        return "is the square of what was asked for (as a variance is of a standard deviation)"
    if mended_by(np.square):
        return "is the square root of what was asked for"
    return None


def _miscounted(answer: Answer, cases: list[Case], got: Arrays, want: Arrays) -> str | None:
    """Recognise a factor that is the length of an input, and so differs from case to case."""
    for name in (name for name, value in cases[0].inputs.items() if isinstance(value, list)):
        trials = list(zip((len(case.inputs[name]) for case in cases), got, want, strict=True))
        if all(_close(answer, g * n, w) for n, g, w in trials):
            return "is a mean where a sum was asked for"
        if all(_close(answer, g / n, w) for n, g, w in trials):
            return "is a sum where a mean was asked for"
    return None
