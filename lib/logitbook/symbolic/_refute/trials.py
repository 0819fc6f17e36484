"""Try a step on numbers. They can refute it, and show where; they never prove it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from .._terms.indexing import Index
from .._terms.lines import sides, variables
from .._terms.names import contains, parts
from ..errors import DerivationError
from .arithmetic import MEMO, Trial, entries
from .calculus import approaching, quadratures
from .mistakes import kind_of_mistake
from .points import ORDINARY, PLANS, SPECIAL, Point, mp, written
from .satisfying import satisfy
from .values import compiled

DIGITS = 30
SHAKEN = ((1, 40), (-1, 60))  # the direction of the errors, and the number of digits
Premises = tuple[Relational, ...]
MODERATE = range(len(ORDINARY) + len(SPECIAL))
# Which plans are tried, by the number of nested quadratures. Each costs hundreds of times the last.
SEEDS = (range(len(PLANS)), (0, 1, 2, 4, 5, 7, 8, 9), (0, 1, 4))


def try_relation(before: sp.Expr, relation: str, after: sp.Expr, premises: Premises) -> bool:
    """Raise if the relation fails at some point. False if no point gave both lines a value."""
    depth = max(map(quadratures, (before, after, *premises)))
    compared = False
    for point in _points(SEEDS[min(depth, 2)], premises, before, after):
        left, right = _value(before, point), _value(after, point)
        if left is None or right is None:
            continue
        compared = True
        size = max(map(abs, entries(left) + entries(right)))
        faults = _faults(left, relation, right)
        if any(
            not abs(fault) <= (1e-6 if depth else 1e-22) * size or mp.isinf(fault)
            for fault in faults
        ) and _is_sure(before, relation, after, point):
            raise DerivationError(_verdict(before, relation, after, point, premises), wrong=True)
    return compared


def _faults(left: Any, relation: str, right: Any) -> list:
    """By how much each entry fails the relation."""
    with mp.workdps(2 * DIGITS):
        gaps = [0] if left == right else entries(left - right)
        if relation == "=":
            return gaps
        return [gap if gap.imag or (gap.real > 0) != (relation == ">=") else 0 for gap in gaps]


def _is_sure(before: sp.Expr, relation: str, after: sp.Expr, point: Point) -> bool:
    """Whether the fault is still there, and the same, when the errors are made differently."""
    runs = [_shaken(line, point) for line in (before, after)]
    if None in runs:
        return False
    one, other = (_faults(left, relation, right) for left, right in zip(*runs, strict=True))
    return any(
        b != 0 and (a == b or abs(b) > 100 * abs(a - b)) for a, b in zip(one, other, strict=False)
    )


def _shaken(line: sp.Expr, point: Point) -> Any:
    """The line worked out twice, or None if it divides by what is only rounding error."""
    trials = [Trial(point, shake) for shake, _ in SHAKEN]
    values = [
        _worked_out(line, trial, digits) for trial, (_, digits) in zip(trials, SHAKEN, strict=True)
    ]
    # A quadrature may divide more often in one run than in the other. It states its own error.
    pairs = () if quadratures(line) else zip(*(trial.divisors for trial in trials), strict=False)
    steady = all(abs(a - b) <= 1e-3 * abs(b) for a, b in pairs)
    return values if steady and not any(value is None for value in values) else None


def _verdict(
    before: sp.Expr, relation: str, after: sp.Expr, point: Point, premises: Premises
) -> str:
    point.used.clear()
    with mp.workdps(DIGITS):
        left, right = (compiled(line, mp)(Trial(point), {MEMO: {}}) for line in (before, after))
    where = f" at {point.describe()}" if point.used else ""
    others = [*_points(range(len(ORDINARY)), premises, before, after)][
        : 1 if max(map(quadratures, (before, after))) > 1 else None
    ]
    points = [*dict.fromkeys([point, *others])] if point.used else [point]
    kind = (
        kind_of_mistake(before, after, lambda line: [_value(line, p) for p in points])
        if relation == "="
        else ""
    )
    digits = next((n for n in (6, 12, 18) if written(left, n) != written(right, n)), 24)
    return (
        f"The step is wrong{where}: the line before is {written(left, digits)} and this line is "
        f"{written(right, digits)}. {kind}"
    ).strip()


def try_order(before: sp.Expr, after: sp.Expr, size: sp.Limit, premises: Premises) -> None:
    """Raise if error/order is seen to grow without bound."""
    for point, runs in _approaches((before, after, size.args[0]), size, premises):
        first, second, third = (
            max(map(abs, entries(a - b))) / abs(order) if order else 0 for a, b, order in runs
        )
        if second - first > 1e-3 * first and third - second > 1.9 * (second - first):
            where = f" at {point.describe()}" if point.used else ""
            raise DerivationError(
                f"The error is larger than O({size.args[0]}){where}: their ratio grows without bound.",
                wrong=True,
            )


def try_closeness_near(
    before: sp.Expr, after: sp.Expr, where: sp.Limit, premises: Premises
) -> None:
    """Raise if the lines stay apart where the approximation that was put in becomes exact."""
    for _, runs in _approaches((before, after), where, premises):
        _, second, third = (_distance(*run) for run in runs)
        if third > 1e-3 and third > 0.9 * second:
            raise DerivationError(
                f"The step is wrong: as {where.args[1]} tends to {where.args[2]}, the line before is near "
                f"{written(runs[2][0], 6)} and this line is near {written(runs[2][1], 6)}. "
                "What was dropped is not small here: keep more terms.",
                wrong=True,
            )


def try_closeness(before: sp.Expr, after: sp.Expr, tolerance: float, premises: Premises) -> None:
    """Raise if the lines are hardly anywhere close."""
    if variables(before) - variables(after) and variables(after) - variables(before):
        return  # nothing ties the symbols of one to those of the other
    depth = min(max(map(quadratures, (before, after, *premises))), 2)
    pairs = [
        (_value(before, p), _value(after, p))
        for p in _points(SEEDS[depth], premises, before, after)
    ]
    distances = {
        written([a, b]): _distance(a, b) for a, b in pairs if a is not None and b is not None
    }
    if sum(distance < tolerance for distance in distances.values()) < min(2, len(distances)):
        raise DerivationError(
            "The two lines are not close at the numbers that were tried, where they are "
            f"{next(iter(distances))[1:-1]}. An approximation can be carried on only where it holds.",
            wrong=True,
        )


def _distance(a: Any, b: Any) -> Any:
    """The difference, as a fraction of the size if that is above 1."""
    return max(map(abs, entries(a - b))) / max(1, *map(abs, entries(a) + entries(b)))


def _approaches(
    lines: Sequence[sp.Expr], where: sp.Limit, premises: Premises
) -> Iterator[tuple[Point, list]]:
    """The lines at three places on the way to a limit, wherever their difference is sure."""
    _, x, target, _ = where.args

    def run(point: Point, side: int, far: int, shake: int, digits: int) -> list:
        trial = Trial(point, shake)
        with mp.workdps(digits + 80):
            place = approaching(compiled(target, mp)(trial, {MEMO: {}}), side, mp.mpf(far))
            return [
                compiled(line, mp)(trial, {x: int(place) if x.is_integer else place, MEMO: {}})
                for line in lines
            ]

    for point in _points(MODERATE[:: 1 + any(map(quadratures, lines))], premises, *lines):
        for side in sides(where):
            point.used.clear()
            try:
                runs = [
                    [run(point, side, far, *how) for how in SHAKEN]
                    for far in (10**3, 10**6, 10**12)
                ]
            except (ArithmeticError, TypeError, ValueError):
                continue
            with mp.workdps(140):
                gaps = [[max(map(abs, entries(r[0] - r[1]))) for r in pair] for pair in runs]
                if all(abs(b) > 100 * abs(a - b) for a, b in gaps):
                    yield point, [pair[1] for pair in runs]


@lru_cache(maxsize=1024)  # each line is compared twice, with the one before and the one after
def _value(line: sp.Expr, point: Point) -> Any:
    return _worked_out(line, Trial(point), DIGITS)


def _worked_out(line: sp.Expr, trial: Trial, digits: int) -> Any:
    with mp.workdps(digits):
        try:
            value = compiled(line, mp)(trial, {MEMO: {}})
        except DerivationError:
            raise
        except (
            ArithmeticError,
            TypeError,
            ValueError,
        ):  # a pole, a divergence, complex numbers compared
            return None
        return None if any(map(mp.isnan, entries(value))) else value * mp.one


def _points(seeds: Sequence[int], premises: Premises, *lines: sp.Expr) -> Iterator[Point]:
    nodes = [node for line in lines for node in parts(line)]
    subscripts = frozenset(
        index
        for node in nodes
        if isinstance(node, sp.Indexed)
        and any(contains(line, sp.Sum, sp.Product) for line in lines)
        for index in node.indices
        if index.is_Symbol and not isinstance(index, Index)
    ) - {
        s
        for node in nodes
        if isinstance(node, sp.Sum | sp.Product)
        for _, *ends in node.limits
        for s in sp.Tuple(*ends).free_symbols
    }
    small = any(isinstance(node, sp.Integral) and not node.variables[0].is_Symbol for node in nodes)
    found = [point for seed in seeds if (point := _point(seed, premises, subscripts, small))]
    spares = (
        _point(seed, premises, subscripts, small) for seed in range(len(PLANS), 3 * len(PLANS))
    )
    if not (found := found or [point for point in spares if point][:3]):
        raise DerivationError(f"Found no numbers that satisfy {list(premises)}. Can they all hold?")
    return iter(found)


@lru_cache(maxsize=1024)
def _point(seed: int, premises: Premises, subscripts: frozenset, small: bool) -> Point | None:
    point = Point(seed, subscripts, small=small)
    return point if satisfy(point, premises) else None
