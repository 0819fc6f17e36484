"""Functions that are given piece by piece, and the quantities whose sign picks the piece."""

from itertools import combinations

import sympy as sp
from sympy.core.relational import Relational

KINKS = (sp.Abs, sp.Max, sp.Min)
SWITCHED = (*KINKS, sp.sign, sp.Heaviside, sp.Piecewise)


def _tests(node: sp.Piecewise) -> list[Relational]:
    found = (test for _, when in node.args for test in when.atoms(Relational))
    return sorted(set(found), key=sp.default_sort_key)


def switches(node: sp.Expr) -> list[sp.Expr]:
    if isinstance(node, sp.Piecewise):
        return [test.lhs - test.rhs for test in _tests(node)]
    if isinstance(node, sp.Max | sp.Min):
        return [a - b for a, b in combinations(node.args, 2)]
    return [node.args[0]]


def piece(node: sp.Expr, sign: int) -> sp.Expr:
    """What the function is where the first of its switches has this sign."""
    first = node.args[0]
    if isinstance(node, sp.Piecewise):
        test = _tests(node)[0]
        return node.xreplace({test: test.func(sp.Integer(sign), 0)})
    if isinstance(node, sp.Max | sp.Min):
        keep_first = (sign > 0) == isinstance(node, sp.Max)
        return node.func(first if keep_first else node.args[1], *node.args[2:])
    if isinstance(node, sp.Abs):
        return sign * first
    return node.func(sign, *node.args[1:])
