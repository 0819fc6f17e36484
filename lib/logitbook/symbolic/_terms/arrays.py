"""Vectors and matrices of any size, kept as they were typed.

SymPy's own sums and products of matrices sort their terms, lose signs when evaluation is off,
and do not take wᵀw for a number. So a line is made of the nodes below, and `adopted` translates.
"""

from functools import reduce
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement
from sympy.printing.precedence import PRECEDENCE

from ..errors import DerivationError
from .indexing import Index
from .patience import evaluating

Shape = tuple[sp.Expr, sp.Expr]
ONE = sp.S.One
SCALAR = (ONE, ONE)
MOST_ROWS = 12  # of a matrix whose size is a number: it is tried entry by entry


def _as_text(node: sp.Expr, printer: Any) -> str:
    """For messages: much as it would be typed in Python."""
    parts = [printer.parenthesize(part, PRECEDENCE["Mul"] - 1) for part in node.args]
    first = f"({parts[0]})" if isinstance(node.args[0], Times) else parts[0]
    forms = {
        Plus: f"({' + '.join(parts)})",
        Times: "*".join(parts),
        Form: first,
        Power: f"{first}**{parts[-1]}",
        Transposed: f"{first}.T",
        Entry: f"{first}[{', '.join(parts[1:])}]",
    }
    return forms.get(type(node), f"{type(node).__name__}({', '.join(parts)})")


class Array(sp.MatrixExpr):
    """The operators of a vector or matrix. They check the shapes, and rearrange nothing."""

    _op_priority = 12.0
    _sympystr = _as_text

    def __add__(self, other: Any) -> sp.Expr:
        return plus(self, other)

    def __radd__(self, other: Any) -> sp.Expr:
        return plus(other, self)

    def __sub__(self, other: Any) -> sp.Expr:
        return plus(self, -adopted(other))

    def __rsub__(self, other: Any) -> sp.Expr:
        return plus(other, -adopted(self))

    def __neg__(self) -> sp.Expr:
        return times(-1, self)

    def __mul__(self, other: Any) -> sp.Expr:
        return times(self, other)

    def __rmul__(self, other: Any) -> sp.Expr:
        return times(other, self)

    __matmul__, __rmatmul__ = __mul__, __rmul__

    def __truediv__(self, other: Any) -> sp.Expr:
        return times(self, _divisor(other))

    def __rtruediv__(self, other: Any) -> sp.Expr:
        return times(other, _divisor(self))

    def __pow__(self, other: Any) -> sp.Expr:
        return power(self, other)

    def transpose(self) -> sp.Expr:
        return transposed(self)

    def inverse(self) -> sp.Expr:
        return power(self, -1)

    def __getitem__(self, key: Any) -> sp.Expr:
        return entry(self, key)

    def _entry(self, row: sp.Expr, column: sp.Expr, **_: object) -> sp.Expr:
        return entry(self, (row, column))

    def _eval_derivative(self, variable: sp.Expr) -> sp.Expr:
        return Times(sp.Derivative(self, variable))


class _Declared(Array, sp.MatrixSymbol):
    def __new__(cls, name: str, size: sp.Expr | int) -> "_Declared":
        return sp.Basic.__new__(cls, Str(str(name)), _worked_out(sp.sympify(size, strict=True)))

    def _sympystr(self, printer: Any) -> str:
        return self.name

    @property
    def size(self) -> sp.Expr:
        return self.args[1]

    @property
    def shape(self) -> Shape:
        return self.size, self.size


class Vector(_Declared):
    r"""A real column vector: ``Vector("w", M)``.

    Its transpose is ``w.T``, and its entries ``w[i]`` count from 1. A plain name is printed bold.
    """

    @property
    def shape(self) -> Shape:
        return self.size, ONE


class Symmetric(_Declared):
    r"""A real, symmetric matrix: ``Symmetric("H", M)``. For any other, use `sympy.MatrixSymbol`."""


class PositiveDefinite(Symmetric):
    r"""A real, symmetric, positive definite matrix: ``PositiveDefinite("A", M)``.

    Its inverse is ``A**-1`` or ``A.I``.
    """


class Identity(PositiveDefinite):
    r"""The identity matrix: ``Identity("I", M)``."""


class Plus(Array):
    @property
    def shape(self) -> Shape:
        return reduce(_shape_of_sum, map(shape, self.args))


class Times(Array):
    """Numbers, vectors and matrices multiplied in order."""

    @property
    def shape(self) -> Shape:
        return reduce(_shape_of_product, map(shape, self.args))


class Power(Array):
    """A whole power of a square matrix: `args` are the matrix and the exponent."""

    @property
    def shape(self) -> Shape:
        return _square(self.args[0], "have a power or an inverse")


class Transposed(Array):
    @property
    def shape(self) -> Shape:
        return shape(self.args[0])[::-1]


class Diagonal(Array):
    """The matrix with a given column vector on its diagonal."""

    @property
    def shape(self) -> Shape:
        return shape(self.args[0])[0], shape(self.args[0])[0]


class Slice(Array):
    """A row or a column: `args` are the matrix, the index, and the axis that it fixes."""

    @property
    def shape(self) -> Shape:
        rows, columns = shape(self.args[0])
        return (ONE, columns) if self.args[2] == 0 else (rows, ONE)


class Stack(Array):
    """An array given by its entries: `args` are the entry, the row's index and the column's."""

    @property
    def shape(self) -> Shape:
        return self.args[1].upper, self.args[2].upper

    @property
    def free_symbols(self) -> set[sp.Basic]:
        inside = {s for s in self.args[0].free_symbols if not s.has(*self.args[1:])}
        return inside | sp.Tuple(*self.shape).free_symbols


class Each(Array):
    """A function applied to every entry: `args` are its formula, its variable and the array."""

    @property
    def shape(self) -> Shape:
        return shape(self.args[2])

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return self.args[0].free_symbols - {self.args[1]} | self.args[2].free_symbols


class OfArrays(sp.Expr):
    """A number that is made from vectors or matrices."""

    is_commutative = True
    is_number = False
    _sympystr = _as_text

    @property
    def T(self) -> sp.Expr:
        return self

    @property
    def I(self) -> sp.Expr:  # noqa: E743
        return self.inv()

    def inv(self) -> sp.Expr:
        return self**-1


class Form(OfArrays):
    """A product with one row and one column, such as wᵀAw."""

    _iterable = False

    def __getitem__(self, _: object) -> sp.Expr:
        return self


class Trace(OfArrays):
    pass


class Entry(OfArrays):
    """`args` are the array, the row and the column, which count from 1."""

    _diff_wrt = True


class Dot(OfArrays):
    """The number uᵀv, with no complex conjugate. ``Dot(u, A * v)`` is ``u.T * A * v``."""


class Det(OfArrays):
    """The determinant of a matrix: ``Det(H + alpha * I)``."""


def shape(node: sp.Basic) -> Shape:
    """Rows and columns. A number has one of each."""
    if isinstance(node, sp.MatrixExpr):
        return node.shape
    if isinstance(node, sp.Derivative):
        return reduce(_shape_of_slope, map(shape, differentiations(node)), shape(node.expr))
    if isinstance(node, sp.Sum | sp.Integral | sp.Subs | sp.Limit):
        return shape(node.args[0])
    return SCALAR


def is_scalar(node: sp.Basic) -> bool:
    return shape(node) == SCALAR


def described(size: Shape) -> str:
    return "a number" if size == SCALAR else f"{size[0]} × {size[1]}"


def _worked_out(number: sp.Expr) -> sp.Expr:
    if number.is_Atom:
        return number
    with evaluating():
        return number.doit()


def differentiations(derivative: sp.Derivative) -> list[sp.Expr]:
    """The variables of a derivative, innermost first, with repeats."""
    counts = [(variable, _worked_out(count)) for variable, count in derivative.variable_count]
    if not all(count.is_Integer and count <= 20 for _, count in counts):
        raise DerivationError("The order of a derivative must be a whole number, at most 20.")
    return [variable for variable, count in counts for _ in range(count)]


def _misfit(verb: str, first: Shape, second: Shape) -> DerivationError:
    return DerivationError(
        f"The shapes do not fit: cannot {verb.format(described(first), described(second))}."
    )


def _shape_of_sum(first: Shape, second: Shape) -> Shape:
    if first != second:
        raise _misfit("add {} and {}", first, second)
    return first


def _shape_of_product(first: Shape, second: Shape) -> Shape:
    if SCALAR in (first, second):
        return first if second == SCALAR else second
    if first[1] != second[0]:
        raise _misfit("multiply {} by {}", first, second)
    return first[0], second[1]


def _shape_of_slope(function: Shape, variable: Shape) -> Shape:
    """The variable's rows come first, so the derivative of a gradient is the Hessian."""
    if SCALAR in (function, variable):
        return function if variable == SCALAR else variable
    if variable[1] != 1 or ONE not in function:
        raise _misfit(
            "differentiate {} by {}, as that would have three indices", function, variable
        )
    return variable[0], function[0] if function[1] == 1 else function[1]


def _square(matrix: sp.Expr, purpose: str) -> Shape:
    rows, columns = shape(matrix)
    if rows != columns:
        raise DerivationError(f"A matrix must be square to {purpose}. This is {rows} × {columns}.")
    return rows, columns


def plus(*terms: Any) -> sp.Expr:
    parts = [adopted(term) for term in terms]
    parts = [part for part in parts if part != 0] or parts  # Python's sum() starts from 0
    if reduce(_shape_of_sum, map(shape, parts)) == SCALAR:
        return Form(sp.Add(*parts))  # it was typed as a matrix, and may be inverted as one
    return Plus(*parts) if len(parts) > 1 else as_array(parts[0])


def times(left: Any, right: Any) -> sp.Expr:
    left, right = adopted(left), adopted(right)
    if is_scalar(left) and is_scalar(right):
        return left * right
    if left is ONE:
        return as_array(right)
    whole = Times(*(left.args if isinstance(left, Times) else [left]), right)
    return Form(whole) if is_scalar(whole) else whole


def power(base: Any, exponent: Any) -> sp.Expr:
    base, exponent = adopted(base), adopted(exponent)
    if is_scalar(base):
        return base**exponent
    exponent = _worked_out(exponent)
    if not exponent.is_Integer or abs(exponent) > 20:
        raise DerivationError(f"A matrix can have only whole powers up to 20, not {exponent}.")
    _square(base, "have a power or an inverse")
    return Power(base, exponent)


def transposed(array: Any) -> sp.Expr:
    array = adopted(array)
    return array if is_scalar(array) else Transposed(array)


def _divisor(value: Any) -> sp.Expr:
    if not is_scalar(value := adopted(value)):
        raise DerivationError("Nothing can be divided by a matrix. Multiply by its inverse, A.I.")
    return value**-1


def entry(array: sp.Expr, key: Any) -> sp.Expr:
    """What ``w[i]``, ``A[i, j]``, ``A[i, :]`` and ``A[:, j]`` stand for."""
    size = shape(array)
    if not isinstance(key, tuple):
        key = (key, slice(None)) if ONE not in size else (key, key)
    if len(key) != 2 or any(isinstance(place, slice) and place != slice(None) for place in key):
        raise DerivationError("Ask for one entry, A[i, j], or a whole row or column, A[i, :].")
    row, column = (
        ONE if length == 1 else None if isinstance(place, slice) else adopted(place)
        for place, length in zip(key, size, strict=True)
    )
    if row is None or column is None:
        index, axis = (column, 1) if row is None else (row, 0)
        return array if index is None else Slice(array, index, axis)
    return Entry(array, row, column)


def stacked(formula: sp.Expr, row: Index, column: Index | None = None) -> sp.Expr:
    return Stack(formula, row, Index("", ONE, ONE) if column is None else column)


def as_array(node: sp.Expr) -> sp.Expr:
    """Give a sum or a derivative that is an array the operators of one."""
    return node if isinstance(node, sp.MatrixExpr) or is_scalar(node) else Times(node)


def adopted(value: Any) -> Any:
    """The same expression in the nodes above, whichever of SymPy's matrix classes it used."""
    node = sp.sympify(value, strict=True)
    if isinstance(node, sp.MatrixBase):
        raise DerivationError(
            "A line cannot list a matrix's entries. Use a MatrixSymbol or array()."
        )
    if isinstance(node, sp.MatrixSymbol):
        return Form(_sized(node)) if is_scalar(node) else _sized(node)
    if isinstance(node, Array | Form | Entry) or not node.has(sp.MatrixExpr):
        return node
    with sp.evaluate(False):
        return _translated(node)


def _sized(array: sp.Expr) -> sp.Expr:
    for length in shape(array):
        if not (length.is_integer and length.is_positive):
            raise DerivationError(
                f"{array} cannot have the size {length}. Give a whole number, or a symbol declared "
                "with integer=True, positive=True."
            )
        if length.is_Integer and length > MOST_ROWS:
            raise DerivationError(f"Use a symbol for a size above {MOST_ROWS}, as in {array}.")
    return array


def _translated(node: sp.Basic) -> sp.Basic:
    if isinstance(node, sp.Identity):
        return ONE if node.rows == 1 else _sized(Identity("I", node.rows))
    if isinstance(node, sp.ZeroMatrix | sp.OneMatrix):
        return sp.Integer(isinstance(node, sp.OneMatrix)) if is_scalar(node) else _sized(node)
    if isinstance(node, sp.MatrixSlice):
        spans = zip(node.args[1:], node.parent.shape, strict=True)
        key = (
            slice(None) if (a, b) == (0, n) else a if _worked_out(b - a) == 1 else slice(a, b)
            for (a, b, _), n in spans
        )
        return entry(adopted(node.parent), tuple(key))
    if isinstance(node, ElementwiseApplyFunction):
        return Each(node.function.expr, node.function.variables[0], adopted(node.expr))
    if isinstance(node, sp.Derivative):
        variables = (
            v if isinstance(v, sp.MatrixSymbol) else adopted(v) for v in differentiations(node)
        )
        return sp.Derivative(adopted(node.expr), *variables)
    if isinstance(node, sp.Integral | sp.Sum | sp.Product):
        return _with_ranges(node)
    if isinstance(node, sp.Subs):
        return sp.Subs(adopted(node.expr), node.variables, [*map(adopted, node.point)])
    return _joined(node, [adopted(argument) for argument in node.args])


def _with_ranges(node: sp.Expr) -> sp.Expr:
    body, ranges = node.function, []
    for variable, *ends in node.limits:
        if isinstance(variable, sp.MatrixSymbol):
            if ends not in ([], [-sp.oo, sp.oo]) or variable.shape[1] != 1:
                raise DerivationError("Integrate over the whole of a vector, as in Integral(f, w).")
            ends = [-sp.oo, sp.oo]
        elif ends[:1] == [0] and not isinstance(node, sp.Integral) and _only_counts(variable, body):
            index = Index(variable.name, ONE, _worked_out(ends[1] + 1))  # SymPy counts from 0
            body, variable, ends = body.xreplace({variable: index}), index, list(index.span)
        ranges.append((variable, *map(adopted, ends)))
    body = adopted(body)
    if isinstance(node, sp.Product) and not is_scalar(body):
        raise DerivationError(
            f"A product over an index takes numbers, not {described(shape(body))}."
        )
    same = body == node.function and ranges == [tuple(limit) for limit in node.limits]
    return node if same else node.func(body, *ranges)


def _only_counts(variable: sp.Symbol, body: sp.Expr) -> bool:
    """Whether the variable stands nowhere but as the row or column of an entry."""
    found = (e for e in body.atoms(MatrixElement, Entry) if not e.args[0].has(variable))
    plain = {e: ONE for e in found if all(p == variable or not p.has(variable) for p in e.args[1:])}
    return body.has(variable) and not body.xreplace(plain).has(variable)


def _joined(node: sp.Basic, parts: list[sp.Expr]) -> sp.Basic:
    arrays = [part for part in parts if not is_scalar(part)]
    if isinstance(node, sp.Trace | Trace | sp.Determinant | Det):
        kind = Trace if isinstance(node, sp.Trace | Trace) else Det
        _square(parts[0], "have a trace or a determinant")
        return kind(parts[0])
    if isinstance(node, Dot):
        if shape(parts[0]) != shape(parts[1]) or shape(parts[0])[1] != 1:
            raise _misfit("take the dot product of {} and {}", *map(shape, parts))
        return Dot(*parts)
    if isinstance(node, MatrixElement):
        return entry(parts[0], tuple(parts[1:])) if arrays else parts[0]
    if isinstance(node, sp.Transpose | sp.Adjoint | sp.transpose):
        return transposed(parts[0])
    if isinstance(node, sp.DiagMatrix):
        return Diagonal(parts[0] if shape(parts[0])[1] == 1 else transposed(parts[0]))
    if isinstance(node, sp.HadamardProduct) and shape(node)[1] == 1:
        return reduce(lambda first, second: times(Diagonal(first), second), parts)
    if isinstance(node, sp.MatPow) or (node.is_Pow and arrays and is_scalar(parts[1])):
        return power(parts[0], parts[1] if parts[1:] else -1)
    if isinstance(node, AppliedUndef) and len(parts) == 1 and shape(parts[0])[1] == 1:
        pass  # an unspecified function of one vector
    elif node.is_Add or node.is_Mul:
        if arrays or isinstance(node, sp.MatrixExpr):
            return plus(*parts) if node.is_Add else reduce(times, parts)
    elif isinstance(node, sp.MatrixExpr) or (arrays and isinstance(node, sp.Function | sp.Pow)):
        raise DerivationError(
            f"A derivation cannot take {node.func.__name__} of a vector or matrix. "
            "Build it from its entries with array()."
        )
    return node if tuple(parts) == node.args else node.func(*parts)
