"""Read a product, as Python built it, back into the factors and fractions that were typed."""

from dataclasses import dataclass, field

import sympy as sp

from .._terms.arrays import Times


@dataclass
class Run:
    """A run of factors, over a denominator if the author divided."""

    top: list[sp.Expr] = field(default_factory=list)
    bottom: list[sp.Expr] = field(default_factory=list)


def is_product(node: sp.Basic) -> bool:
    return bool(node.is_Mul or isinstance(node, Times))


def is_divisor(node: sp.Basic) -> bool:
    return bool(node.is_Pow and node.exp is sp.S.NegativeOne)


def layout(node: sp.Expr) -> tuple[bool, list[Run]]:
    """A product as its leading minus sign, if any, and its runs of factors and fractions."""
    negative, groups = False, [Run()]

    def add(factor: sp.Expr, leading: bool) -> None:
        nonlocal negative
        if is_product(factor) and (leading or _is_plain(factor)):
            for part in factor.args:
                add(part, leading and len(groups) == 1 and groups[0] == Run())
        elif leading and factor.is_Number and factor.is_extended_negative:
            negative = not negative
            add(-factor, leading)
        elif is_product(factor) and not layout(factor)[0]:
            groups.extend(layout(factor)[1])
        elif is_divisor(factor):
            groups[-1].bottom.append(factor.base)
        elif factor.is_Rational and factor.q > 1 and factor.p > 0:
            groups.append(Run([sp.Integer(factor.p)], [sp.Integer(factor.q)]))
        elif factor is not sp.S.One:
            if groups[-1].bottom:
                groups.append(Run())
            groups[-1].top.append(factor)

    add(node, True)
    return negative, [group for group in groups if group.top or group.bottom]


def _is_plain(node: sp.Expr) -> bool:
    negative, groups = layout(node)
    return not negative and not any(group.bottom for group in groups)


def bare(node: sp.Expr) -> sp.Expr:
    """Without the factors of 1 that SymPy's constructors slip in."""
    if node.is_Mul and len(node.args) == 2 and node.args[0] is sp.S.One:
        return bare(node.args[1])
    return bare(node.args[0]) if isinstance(node, Times) and len(node.args) == 1 else node
