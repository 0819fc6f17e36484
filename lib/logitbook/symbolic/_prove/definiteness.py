"""When a product of matrices is positive definite, and so what sign its forms and traces have."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import sympy as sp

from .._terms.arrays import PositiveDefinite
from .atoms import Cell, InverseEntry, Table, Total
from .chains import as_sum, chains, is_inverse
from .ranges import NONNEGATIVE, POSITIVE, REAL, Signs
from .words import POINT, Letter, Word, rotations, transposed

SignsOf = Callable[[sp.Expr], Signs | None]


def of_table(table: Table, signs_of: SignsOf) -> Signs:
    """The signs that the eigenvalues may have. REAL stands for anything at all."""
    total = as_sum(table.body, *table.bound)
    return REAL if total is None else _of_sum(total.items(), signs_of)


def of_forms(expression: sp.Expr, signs_of: SignsOf) -> Signs:
    """The signs of a sum of numbers such as uᵀΦᵀRΦu, once R has been multiplied out."""
    found = []
    for term in expression.args:
        totals, others = sp.sift(
            sp.Mul.make_args(term), lambda f: isinstance(f, Total), binary=True
        )
        if len(totals) != 1:
            return REAL
        rest, words, junctions = chains(totals[0])
        if junctions or len(words) != 1 or words[0][0].rows != POINT:
            return REAL
        found.append((words[0], rest * sp.Mul(*others)))
    return _of_sum(found, signs_of)


def _of_sum(terms: Iterable[tuple[Word, sp.Expr]], signs_of: SignsOf) -> Signs:
    parts, centres = [], defaultdict(list)
    for word, scale in terms:
        half = len(word) // 2
        if len(word) % 2 and word[half].diagonal:  # BᵀDB + BᵀEB is Bᵀ(D + E)B
            centres[word[:half], word[half].rows, word[half + 1 :]].append(scale * word[half].entry)
        else:
            parts.append((signs_of(scale) or REAL, _of_word(word, signs_of)))
    for (left, span, right), entries in centres.items():
        centre = Letter(sp.Add(*entries), span, span, diagonal=True)
        parts.append((POSITIVE, _of_word((*left, centre, *right), signs_of)))
    if not all(scale | eigenvalues <= NONNEGATIVE for scale, eigenvalues in parts):
        return REAL
    return POSITIVE if (POSITIVE, POSITIVE) in parts else NONNEGATIVE


def _of_word(word: Word, signs_of: SignsOf) -> Signs:
    """BᵀCB is semidefinite if C is and B is real, and definite if C is and B has an inverse."""
    if word != transposed(word) or not all(signs_of(letter.entry) for letter in word):
        return REAL
    half = len(word) // 2
    centre = _of_letter(word[half], signs_of) if len(word) % 2 else POSITIVE
    full_rank = all(
        is_inverse(letter) or _of_letter(letter, signs_of) == POSITIVE for letter in word[:half]
    )
    return centre if full_rank else centre | {0}


def _of_letter(letter: Letter, signs_of: SignsOf) -> Signs:
    entry = letter.entry
    if letter.diagonal:
        return signs_of(entry) or REAL
    if letter.rows != letter.columns or not letter.weight:
        return REAL
    if isinstance(entry, InverseEntry):
        return POSITIVE if of_table(entry.args[0], signs_of) <= NONNEGATIVE else REAL
    return (
        POSITIVE
        if isinstance(entry, Cell) and isinstance(entry.args[0], PositiveDefinite)
        else REAL
    )


def of_form(atom: sp.Expr, signs_of: SignsOf) -> Signs:
    """The signs of a sum such as uᵀAu or tr(AB), or of an entry on a diagonal."""
    rest, words, _ = chains(atom)
    if not any(letter.weight for word in words for letter in word):
        return REAL
    found = [signs_of(rest) or REAL, *(_of_trace(word, signs_of) for word in words)]
    return Signs().union(*found) if all(signs <= NONNEGATIVE for signs in found) else REAL


def _of_trace(word: Word, signs_of: SignsOf) -> Signs:
    """The product of two semidefinite matrices has a trace that is not negative."""
    unit = isinstance(word[0].entry, sp.KroneckerDelta) and word[0].rows == POINT
    if unit and word[:1] == transposed(word[-1:]) and _of_word(word[1:-1], signs_of) == POSITIVE:
        return POSITIVE  # an entry on the diagonal
    for turned in rotations(word):
        for cut in range(len(turned)):
            signs = _of_word(turned[:cut], signs_of) | _of_word(turned[cut:], signs_of)
            if signs <= NONNEGATIVE:
                return signs
    return REAL
