"""Integrals over a whole vector: one entry at a time, or by the Gaussian lemma."""

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp

from .._terms.arrays import ONE
from .algebra import terms
from .atoms import Cell, Determinant, InverseEntry, Table, Total, fresh
from .definiteness import of_table
from .derivatives import slope
from .entries import Substituted
from .ranges import NONNEGATIVE
from .signs import Known
from .smoothness import split_exponential
from .sums import apart

Normalise = Callable[[sp.Expr], sp.Expr]


class Bell(NamedTuple):
    """exp(a + bᵀw - wᵀAw/2), for a real, positive definite A and any complex a and b."""

    a: sp.Expr
    b: Table
    A: Table


def bell(exponent: sp.Expr, w: sp.MatrixSymbol, normal: Normalise, known: Known) -> Bell | None:
    i, j = fresh((ONE, w.rows)), fresh((ONE, w.rows))
    gradient = normal(slope(exponent, Cell(w, i, ONE)))
    curvature = normal(-slope(gradient, Cell(w, j, ONE)))
    matrix = Table(curvature, i, j)
    if w in curvature.free_symbols or not of_table(matrix, known.signs) <= NONNEGATIVE:
        return None
    if 0 in of_table(matrix, known.signs) and not known.nonzero(normal(Determinant(matrix))):
        return None
    origin = Table(sp.S.Zero, i)
    a, b = (apart(normal(Substituted(part, w, origin))) for part in (exponent, gradient))
    return Bell(a, Table(b, i), matrix)


def by_the_lemma(
    body: sp.Expr, w: sp.MatrixSymbol, normal: Normalise, known: Known
) -> sp.Expr | None:
    """∫ p(w) exp(a + bᵀw - wᵀAw/2) dw = (2π)^(M/2) |A|^(-1/2) exp(a + bᵀm/2) (p + tr(A⁻¹∇∇p)/2).

    Here p is a polynomial of degree 3 at most, and is taken at m = A⁻¹b.
    """
    values = []
    for term in terms(body):
        factor, exponent = split_exponential(term)
        curved = (
            p
            for p in factor.atoms(sp.Pow, sp.Function)
            if not (p.is_Pow and p.exp.is_Integer and p.exp > 0)
        )
        if any(w in part.free_symbols for part in curved):
            return None
        i, j, k, l = (fresh((ONE, w.rows)) for _ in range(4))
        second = normal(slope(normal(slope(factor, Cell(w, i, ONE))), Cell(w, j, ONE)))
        if w in normal(slope(second, Cell(w, k, ONE))).free_symbols or not (
            found := bell(exponent, w, normal, known)
        ):
            return None
        a, b, A = found
        mean = Table(Total(InverseEntry(A, k, l) * b.at(l), l), k)
        average = Substituted(factor + Total(InverseEntry(A, i, j) * second, i, j) / 2, w, mean)
        peak = sp.exp(a + Total(b.at(k) * mean.body, k) / 2)
        values.append((2 * sp.pi) ** (w.rows / 2) / sp.sqrt(Determinant(A)) * peak * average)
    return sp.Add(*values)


def separated(body: sp.Expr, w: sp.MatrixSymbol) -> tuple[sp.Expr, sp.Product] | None:
    """∫ c Πᵢ fᵢ(wᵢ) dw as c and Πᵢ ∫ fᵢ(x) dx, for positive fᵢ."""
    factor, exponent = split_exponential(body)
    i, x = fresh((ONE, w.rows)), sp.Dummy("x", real=True)
    each = sp.S.Zero
    for term in terms(exponent):
        moving, still = sp.sift(sp.Mul.make_args(term), lambda f: w in f.free_symbols, binary=True)
        if not moving:
            factor *= sp.exp(term)
        elif (
            len(moving) == 1
            and isinstance(moving[0], Total)
            and [n.span for n in moving[0].bound] == [i.span]
        ):
            each += sp.Mul(*still) * moving[0].at(i).xreplace({Cell(w, i, ONE): x})
        else:
            return None
    if w in sp.Tuple(factor, each).free_symbols:
        return None
    return factor, sp.Product(sp.Integral(sp.exp(each), (x, -sp.oo, sp.oo)), (i, *i.span))
