"""Try a step on numbers. They can refute it, and show where; they never prove it."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice, product
from typing import Any

import mpmath
import numpy as np
import sympy as sp

from .errors import DerivationError
from .indexing import free_indices
from .lines import Line
from .numeric import compiled, needs_quadrature
from .points import Point

DIGITS = 40
Premises = tuple[sp.Eq, ...]


def try_relation(before: sp.Expr, line: Line, premises: Premises) -> None:
    """Raise unless the line follows from `before` at every point where both have a value."""
    relation, after = line.relation, line.expression
    rough = any(map(needs_quadrature, (before, after, *premises)))
    tolerance = 1e-6 if rough else 1e-20
    compared = False
    with mpmath.workdps(DIGITS):
        for point in islice(_points(premises), 3 if rough else 8):
            left, right = _value(before, point), _value(after, point)
            if left is None or right is None:
                continue
            compared = True
            if not _holds(left, relation, right, tolerance):
                where = _where(point, before, after)
                raise DerivationError(
                    f"The step is wrong{where}: the line before is {mpmath.nstr(left, 15)} and "
                    f"this line is {mpmath.nstr(right, 15)}, a difference of "
                    f"{mpmath.nstr(right - left, 3)}."
                )
    if line.numeric and not compared:
        raise DerivationError(
            "The step could not be tried on numbers: a line has no finite value, or an integral "
            "does not converge. If this line is meant only formally, say numeric=False."
        )


def _where(point: Point, *lines: sp.Expr) -> str:
    """The values that these lines use, found by working them out again."""
    point.used.clear()
    for line in lines:
        compiled(line, mpmath.mp)(point, {})
    return f" at {point.describe()}" if point.used else ""


def _holds(left: Any, relation: str, right: Any, tolerance: float) -> bool:
    if mpmath.isinf(left) or mpmath.isinf(right):
        close = left == right
    else:
        close = abs(left - right) <= tolerance * (1 + abs(left) + abs(right))
    if close or relation == "=":
        return close
    real = mpmath.im(left) == 0 and mpmath.im(right) == 0
    return real and (mpmath.re(left) > mpmath.re(right)) == (relation == ">=")


def try_order(error: sp.Expr, size: sp.Limit, premises: Premises) -> None:
    """Raise if error/order is seen to grow without bound."""
    ratio = sp.Limit(sp.Abs(error / size.args[0], evaluate=False), *size.args[1:])
    with mpmath.workdps(DIGITS):
        # A premise is met to a limited precision only, which a limit would magnify.
        for point in islice(_points(premises), 0 if premises else 3):
            value = _value(ratio, point)
            if value is not None and mpmath.isinf(value):
                raise DerivationError(
                    f"The error is larger than O({size.args[0]}): their ratio grows without bound."
                )


@lru_cache(maxsize=256)  # each line is compared twice, with the one before and the one after
def _value(line: sp.Expr, point: Point) -> Any:
    try:
        value = compiled(line, mpmath.mp)(point, {})
    except (ArithmeticError, TypeError):  # a pole, a divergence, or a comparison of complex numbers
        return None
    return None if mpmath.isnan(value) else mpmath.mpmathify(value)


def _points(premises: Premises) -> Iterator[Point]:
    found = False
    for seed in range(16):
        point = _point(seed, premises)
        if point is not None:
            found = True
            yield point
    if not found:
        raise DerivationError(f"Found no numbers that satisfy {list(premises)}. Can they all hold?")


@lru_cache(maxsize=256)
def _point(seed: int, premises: Premises) -> Point | None:
    """A seeded point, moved by Newton's method until the premises hold for all their indices."""
    point = Point(seed)
    residuals = _residuals(point, premises)
    enough = 1e-9 if any(map(needs_quadrature, premises)) else 10.0 ** (5 - DIGITS)
    try:
        for _ in range(40):
            errors = residuals()
            if all(abs(error) < enough for error in errors):
                return point
            keys, columns, h = list(point.used), [], mpmath.mpf(enough) ** 0.5
            for key in keys:
                point.nudges[key] = point.nudges.get(key, mpmath.mpf(0)) + h
                columns.append([(a - b) / h for a, b in zip(residuals(), errors, strict=True)])
                point.nudges[key] -= h
            if not keys:
                break
            slopes, wanted = np.array(columns, dtype=float).T, np.array(errors, dtype=float)
            for key, move in zip(keys, np.linalg.lstsq(slopes, wanted)[0], strict=True):
                point.nudges[key] -= float(np.clip(move, -1, 1))
    except (ArithmeticError, TypeError, np.linalg.LinAlgError):
        pass
    return None


def _residuals(point: Point, premises: Premises) -> Callable[[], list]:
    cases = []
    for premise in premises:
        left, right = (compiled(side, mpmath.mp) for side in premise.args)
        over = free_indices(premise)
        spans = [range(i.lower, compiled(i.upper, mpmath.mp)(point, {}) + 1) for i in over]
        cases += [(left, right, dict(zip(over, values, strict=True))) for values in product(*spans)]

    def residuals() -> list:
        point.used.clear()
        return [left(point, scope) - right(point, scope) for left, right, scope in cases]

    return residuals
