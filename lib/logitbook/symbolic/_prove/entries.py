"""Write vectors and matrices out as entries. This says what each matrix operation means."""

import sympy as sp
from sympy.core.function import AppliedUndef

from .._terms import arrays
from .._terms.arrays import ONE, is_scalar, shape
from .._terms.indexing import Index
from .atoms import Cell, Determinant, InverseEntry, Opaque, Table, Total, fresh


class Substituted(Opaque):
    """`args` are an expression, an array in it, and the Table that takes the array's place."""


def running(length: sp.Expr) -> sp.Expr:
    """A new index along an axis, or 1 if there is only one place."""
    return ONE if length == 1 else fresh((ONE, length))


def summed(summand: sp.Expr, *places: sp.Expr) -> sp.Expr:
    over = [place for place in places if isinstance(place, Index)]
    return Total(summand, *over) if over else summand


def table(matrix: sp.Expr) -> Table:
    row, column = (fresh((ONE, length)) for length in shape(matrix))
    if column.upper == 1:
        return Table(entry(matrix, row, ONE), row)
    return Table(entry(matrix, row, column), row, column)


def entry(node: sp.Expr, row: sp.Expr = ONE, column: sp.Expr = ONE) -> sp.Expr:
    """One entry of an unfolded line. For a number, that is the number with no arrays left in it."""
    if not node.has(sp.MatrixExpr):
        return node
    row, column = (
        ONE if n == 1 else place for place, n in zip((row, column), shape(node), strict=True)
    )
    if isinstance(node, sp.MatrixExpr):
        return _of_array(node, row, column)
    if isinstance(node, arrays.OfArrays):
        return _of_number(node, node.args[0])
    if isinstance(node, sp.Derivative):
        return _of_derivative(node.expr, arrays.differentiations(node), row, column)
    if isinstance(node, sp.Subs):
        ((variable,), (point,)) = node.variables, node.point
        inside = entry(node.expr, row, column)
        if isinstance(variable, sp.MatrixSymbol):
            return Substituted(inside, variable, table(point))
        return Substituted(inside, variable, entry(point))
    if isinstance(node, sp.Sum | sp.Product | sp.Integral):
        *inner, (variable, *ends) = node.limits
        body = node.func(node.function, *inner) if inner else node.function
        safe = fresh(variable.span) if isinstance(variable, Index) else variable
        body = entry(body.xreplace({variable: safe}), row, column)
        return node.func(body, (safe, *map(entry, ends)))
    if isinstance(node, AppliedUndef) and not is_scalar(node.args[0]):
        return node.func(table(node.args[0]))
    if isinstance(node, sp.Limit):
        return sp.Limit(
            entry(node.args[0], row, column), node.args[1], entry(node.args[2]), node.args[3]
        )
    return node.func(*map(entry, node.args))


def _of_number(node: sp.Expr, array: sp.Expr) -> sp.Expr:
    if isinstance(node, arrays.Entry):
        return entry(array, *node.args[1:])
    if isinstance(node, arrays.Det) and not is_scalar(array):
        return Determinant(table(array))
    place = running(shape(array)[0])
    return summed(entry(array, place, place), place)


def _of_array(node: sp.Expr, row: sp.Expr, column: sp.Expr) -> sp.Expr:
    if isinstance(node, arrays.Identity):
        return sp.KroneckerDelta(row, column)
    if isinstance(node, sp.MatrixSymbol):
        return Cell(node, row, column)
    if isinstance(node, sp.ZeroMatrix | sp.OneMatrix):
        return sp.Integer(isinstance(node, sp.OneMatrix))
    first = node.args[0]
    if isinstance(node, arrays.Plus):
        return sp.Add(*(entry(term, row, column) for term in node.args))
    if isinstance(node, arrays.Times):
        return _of_product(node.args, row, column)
    if isinstance(node, arrays.Transposed):
        return entry(first, column, row)
    if isinstance(node, arrays.Diagonal):
        return sp.KroneckerDelta(row, column) * entry(first, row)
    if isinstance(node, arrays.Slice):
        index = node.args[1]
        return entry(first, index, column) if node.args[2] == 0 else entry(first, row, index)
    if isinstance(node, arrays.Stack):
        # Sums inside get new indices first, so that they cannot capture these.
        new = [fresh(index.span) for index in node.args[1:]]
        formula = entry(first.xreplace(dict(zip(node.args[1:], new, strict=True))))
        return formula.xreplace(dict(zip(new, (row, column), strict=True)))
    exponent = node.args[1]
    if exponent == -1:
        return InverseEntry(table(first), row, column)
    factor = first if exponent > 0 else arrays.Power(first, -ONE)
    return (
        _of_product((factor,) * abs(exponent), row, column)
        if exponent
        else sp.KroneckerDelta(row, column)
    )


def _of_product(factors: tuple, row: sp.Expr, column: sp.Expr) -> sp.Expr:
    numbers, matrices = sp.sift(factors, is_scalar, binary=True)
    joints = [running(shape(matrix)[1]) for matrix in matrices[:-1]]
    places = [row, *joints, column]
    entries = (entry(matrix, *places[n : n + 2]) for n, matrix in enumerate(matrices))
    return sp.Mul(*map(entry, numbers)) * summed(sp.Mul(*entries), *joints)


class Slope(Opaque):
    """A derivative that is still to be taken: `args` are the function and the variable."""


def _of_derivative(body: sp.Expr, variables: list, row: sp.Expr, column: sp.Expr) -> sp.Expr:
    if not variables:
        return entry(body, row, column)
    *inner, variable = variables
    if is_scalar(variable):
        return Slope(_of_derivative(body, inner, row, column), entry(variable))
    if is_scalar(sp.Derivative(body, *inner) if inner else body):
        places = (
            ONE if n == 1 else place
            for place, n in zip((row, column), shape(variable), strict=True)
        )
        return Slope(_of_derivative(body, inner, ONE, ONE), Cell(variable, *places))
    return Slope(_of_derivative(body, inner, column, column), Cell(variable, row, ONE))
