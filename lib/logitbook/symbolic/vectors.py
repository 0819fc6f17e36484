"""Vectors and symmetric matrices of any size, as far as quadratic forms need them.

SymPy's own MatrixSymbol loses signs and reorders terms when evaluation is off, so it cannot be
printed as typed. These are non-commuting symbols instead.
"""

import sympy as sp

from .errors import DerivationError


class Sized(sp.Symbol):
    __slots__ = ("size",)
    size: sp.Expr

    def __new__(cls, name: str, size: sp.Expr | int) -> "Sized":
        symbol = sp.Symbol.__xnew__(cls, name, commutative=False)
        symbol.size = sp.sympify(size, strict=True)
        return symbol

    def _hashable_content(self) -> tuple:
        return (*super()._hashable_content(), self.size)


class Vector(Sized):
    r"""A real column vector: ``Vector(r"\mathbf{w}", M)``."""


class PositiveDefinite(Sized):
    r"""A real, symmetric, positive definite matrix: ``PositiveDefinite(r"\mathbf{A}", M)``.

    Its inverse is ``A**-1``.
    """


class Identity(PositiveDefinite):
    r"""The identity matrix: ``Identity(r"\mathbf{I}", M)``."""


class Dot(sp.Expr):
    """The number uᵀv, with no complex conjugate. Write uᵀAv as ``Dot(u, A * v)``."""

    is_commutative = True


class Det(sp.Expr):
    """The determinant of a matrix: ``Det(H + alpha * I)``."""

    is_commutative = True


def is_scalar(expression: sp.Basic) -> bool:
    """SymPy's `is_commutative` will not do: it is not true of a limit."""
    if isinstance(expression, Dot | Det | sp.Limit) or expression.is_commutative:
        return True
    is_compound = expression.is_Add or expression.is_Mul or expression.is_Pow
    return all(map(is_scalar, expression.args)) if is_compound else not _is_array(expression)


def _is_array(node: sp.Basic) -> bool:
    return isinstance(node, Sized) or getattr(type(node), "is_commutative", None) is False


def expand_dot(left: sp.Expr, right: sp.Expr) -> sp.Expr:
    """uᵀv as a combination of symbols, one for each distinct word such as uᵀABv."""
    terms = []
    for first in _words(left):
        for second in _words(right):
            word = _cancelled(first[1][::-1] + second[1])
            vectors = [isinstance(letter, Vector) for letter in word]
            if len(word) < 2 or not (vectors[0] and vectors[-1]) or sum(vectors) != 2:
                raise DerivationError(f"Dot needs a vector on each side, not {left} and {right}.")
            # Every matrix is symmetric, so a word and its reverse are one number.
            word = min(word, word[::-1], key=str)
            sign = "nonnegative" if word == word[::-1] and len(word) <= 3 else "real"
            terms.append(first[0] * second[0] * _number_for("form", word, sign))
    return sp.Add(*terms)


def expand_det(matrix: sp.Expr) -> sp.Expr:
    """|cAB⁻¹| as c^M |A|/|B|. The determinant of a sum stays one symbol."""
    sizes = {symbol.size for symbol in matrix.atoms(Sized)}
    if len(sizes) != 1 or matrix.has(Vector):
        raise DerivationError(f"Det needs square matrices of one size, not {matrix}.")
    words = _words(matrix)
    if len(words) > 1:
        definite = all(scale.is_positive and len(word) <= 1 for scale, word in words)
        return _number_for("det", [sp.expand(matrix)], "positive" if definite else "complex")
    ((scale, word),) = words
    powers = (letter.as_base_exp() for letter in word)
    return scale ** sizes.pop() * sp.Mul(
        *(
            (_number_for("det", [base], "positive") if base.is_Symbol else expand_det(base))
            ** power
            for base, power in powers
        )
    )


def _words(expression: sp.Expr) -> list[tuple[sp.Expr, list[sp.Expr]]]:
    """The terms, each as its scalar factor and its matrices and vectors in order."""
    split = (term.args_cnc() for term in sp.Add.make_args(sp.expand(expression)) if term != 0)
    return [(sp.Mul(*scalars), _cancelled(letters)) for scalars, letters in split]


def _cancelled(letters: list[sp.Expr]) -> list[sp.Expr]:
    """Drop identities, and let neighbouring matrices cancel."""
    kept: list[sp.Expr] = []
    for letter in letters:
        base = letter.as_base_exp()[0]
        if isinstance(base, Identity):
            continue
        if kept and not isinstance(letter, Vector) and kept[-1].as_base_exp()[0] == base:
            letter = kept.pop() * letter
        if letter != 1:
            kept.append(letter)
    return kept


def _number_for(kind: str, word: list[sp.Expr], sign: str) -> sp.Expr:
    # Scalars inside the word stay visible, so that nothing takes the number for a constant.
    scalars = sorted((s for s in sp.Tuple(*word).free_symbols if s.is_commutative), key=str)
    if scalars and kind == "form":
        sign = "complex"  # the inverse of a sum, whose coefficients may be anything
    name = f"{kind}{word}"
    if scalars:
        return sp.Function(name, **{sign: True})(*scalars)
    return sp.Symbol(name, **{sign: True})
