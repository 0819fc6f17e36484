"""The rules of differentiation. Where one has a condition, the result is Unsure until it is met."""

from functools import cache

import sympy as sp

from .._terms.arrays import Symmetric
from ..errors import DerivationError
from .atoms import (
    Cell,
    Determinant,
    Held,
    HeldIntegral,
    HeldSlope,
    InverseEntry,
    Opaque,
    Table,
    Total,
    Unknown,
    Unsure,
    fresh,
    height,
)
from .switches import SWITCHED, switches


def owner(variable: sp.Expr) -> sp.Expr:
    if isinstance(variable, sp.Indexed):
        return variable.base.label
    return variable.args[0] if isinstance(variable, Cell) else variable


def slope(node: sp.Expr, variable: sp.Expr) -> sp.Expr:
    """The derivative by a symbol, or by one entry of an array."""
    if owner(variable) not in node.free_symbols:
        return sp.S.Zero
    if isinstance(node, sp.Symbol | sp.Indexed | Cell):
        return _of_variable(node, variable)
    if node.is_Add:
        return sp.Add(*(slope(term, variable) for term in node.args))
    if node.is_Mul:
        factors = node.args
        return sp.Add(
            *(
                sp.Mul(*factors[:n], slope(f, variable), *factors[n + 1 :])
                for n, f in enumerate(factors)
            )
        )
    if node.is_Pow:
        base, exponent = node.args
        by_base = exponent * base ** (exponent - 1) * slope(base, variable)
        varies = owner(variable) in exponent.free_symbols
        return by_base + node * sp.log(base) * slope(exponent, variable) if varies else by_base
    if isinstance(node, SWITCHED):
        return _of_switched(node, variable)
    if isinstance(node, Opaque):
        return _of_atom(node, variable)
    try:
        moving = [(n, a) for n, a in enumerate(node.args, 1) if owner(variable) in a.free_symbols]
        result = sp.Add(*(node.fdiff(n) * slope(argument, variable) for n, argument in moving))
    except (ValueError, AttributeError):
        return _no_rule(node, variable)
    unsafe = result.has(sp.Derivative, sp.Subs) or isinstance(node, sp.re | sp.im | sp.conjugate)
    return _no_rule(node, variable) if unsafe else result


def _of_variable(node: sp.Expr, variable: sp.Expr) -> sp.Expr:
    if isinstance(node, sp.Symbol) and node == variable:
        return sp.S.One
    if type(node) is not type(variable) or owner(node) != owner(variable):
        raise DerivationError(f"Cannot differentiate {node} by {variable}.")
    mine, theirs = node.args[1:], variable.args[1:]
    same = sp.Mul(*(sp.KroneckerDelta(*pair) for pair in zip(mine, theirs, strict=True)))
    if isinstance(owner(node), Symmetric):  # the gradient among symmetric matrices
        return (same + sp.Mul(*map(sp.KroneckerDelta, mine, theirs[::-1]))) / 2
    return same


def _of_switched(node: sp.Expr, variable: sp.Expr) -> sp.Expr:
    """Away from its corners and jumps, such a function has the slope of the piece that applies."""
    moving = [g for g in switches(node) if owner(variable) in g.free_symbols]
    if isinstance(node, sp.Piecewise):
        value = sp.Piecewise(*((slope(piece, variable), when) for piece, when in node.args))
    elif not all(argument.is_real for argument in node.args):
        return _no_rule(node, variable)
    elif isinstance(node, sp.Abs):
        value = sp.sign(node.args[0]) * slope(node.args[0], variable)
    elif isinstance(node, sp.Max | sp.Min):
        value = sp.Add(*(node.fdiff(n) * slope(a, variable) for n, a in enumerate(node.args, 1)))
    else:
        value = sp.S.Zero
    return Unsure(sp.Mul(*moving), value, node) if moving else value


def _of_atom(node: sp.Expr, variable: sp.Expr) -> sp.Expr:
    if isinstance(node, Total):
        over = [fresh(index.span) for index in node.bound]
        return Total(slope(node.at(*over), variable), *over)
    if isinstance(node, Unsure):
        return Unsure(node.args[0], slope(node.args[1], variable), node)
    if isinstance(node, Held):
        return _of_held(node, variable)
    table = node.args[0]
    if not isinstance(table, Table):
        if not isinstance(node, Unknown):
            return _no_rule(node, variable)
        pairs = enumerate(node.args)
        return sp.Add(*(node.differentiated(n)(*node.args) * slope(a, variable) for n, a in pairs))
    over = [fresh(index.span) for index in table.bound]
    change = slope(table.at(*over), variable)
    if isinstance(node, InverseEntry):
        _, row, column = node.args
        left, right = InverseEntry(table, row, over[0]), InverseEntry(table, over[1], column)
        return -Total(left * change * right, *over)
    if isinstance(node, Determinant):  # Jacobi's formula
        return Unsure(node, node * Total(InverseEntry(table, *over[::-1]) * change, *over), node)
    return Total(node.differentiated(0)(*node.args, *over) * change, *over)


def _of_held(node: Held, variable: sp.Expr) -> sp.Expr:
    only_ends = owner(variable) not in node.body.free_symbols
    if (
        isinstance(node, HeldIntegral)
        and only_ends
        and not node.body.has(*SWITCHED, sp.floor, sp.ceiling, sp.DiracDelta)
    ):
        ends = [
            (sign, end) for sign, end in zip((-1, 1), node.where, strict=True) if end.free_symbols
        ]
        return sp.Add(*(sign * node.at(end) * slope(end, variable) for sign, end in ends))
    return _no_rule(node, variable)


def _no_rule(node: sp.Expr, variable: sp.Expr) -> sp.Expr:
    if isinstance(variable, sp.Symbol):
        x = sp.Symbol(f"@{height(node, Held)}", **variable.assumptions0)
        return HeldSlope(node.xreplace({variable: x}), x, variable)
    return Unsure(sp.S.Zero, _tag(node, variable), sp.Tuple(node, variable))


@cache
def _tag(node: sp.Expr, variable: sp.Expr) -> sp.Dummy:
    """Keeps two derivatives apart, even once their arrays have been given the same values."""
    return sp.Dummy()
