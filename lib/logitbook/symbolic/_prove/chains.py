"""Read a sum over indices, such as Σᵢⱼ uᵢ Aᵢⱼ vⱼ, as a product of matrices, and back."""

from typing import NamedTuple

import sympy as sp

from .._terms.indexing import Index, free_indices
from .algebra import terms
from .atoms import Cell, InverseEntry, MirroredEntry, Total, Unknown, fresh
from .sums import opened, standard
from .words import POINT, Letter, Sum, Word, collected, column_of, joined, row_of, transposed


class Chains(NamedTuple):
    """The sum over `junctions` of `rest` times the trace of each word."""

    rest: sp.Expr
    words: list[Word]
    junctions: list[Index]


def _ends(factor: sp.Expr) -> tuple[Index, Index] | None:
    """The row and column, if this is an entry of a matrix."""
    is_entry = isinstance(factor, sp.Indexed | Cell | MirroredEntry | InverseEntry | Unknown)
    if is_entry and len(factor.args) == 3 and all(isinstance(i, Index) for i in factor.args[1:]):
        return factor.args[1:]
    return None


def is_inverse(letter: Letter) -> bool:
    """Whether this is the whole of an inverse, and not some of its rows."""
    entry = letter.entry
    whole = (
        isinstance(entry, InverseEntry)
        and letter.rows == letter.columns == entry.args[0].bound[0].span
    )
    return whole and not letter.diagonal


def as_letter(factor: sp.Expr, backwards: bool = False) -> Word:
    array, row, column = factor.args
    word = (
        Letter(factor.func(array, row_of(row.span), column_of(column.span)), row.span, column.span),
    )
    return transposed(word) if backwards else word


def _diagonal(factor: sp.Expr, index: Index) -> Word:
    entry = standard(factor.xreplace({index: row_of(index.span)}))
    return joined((Letter(entry, index.span, index.span, diagonal=True),))


def _column(index: Index, summed: bool) -> Word:
    """The vector of ones that ends a sum, or the unit vector that picks out one index."""
    entry = sp.S.One if summed else sp.KroneckerDelta(row_of(index.span), index)
    return (Letter(entry, index.span, POINT),)


def chains(atom: sp.Expr) -> Chains:
    summand, over = opened(atom.body, atom.bound) if isinstance(atom, Total) else (atom, [])
    edges, others = [], []
    for factor in sp.Mul.make_args(summand):
        base, power = factor.as_base_exp()
        if _ends(base) and power.is_Integer and power > 0 and not base.args[0].has(*over):
            edges += [base] * power
        else:
            others.append(factor)
    held = [[index for index in over if factor.has(index)] for factor in others]
    degree = {index: sum(edge.args[1:].count(index) for edge in edges) for index in over}
    shared = {index for indices in held if len(indices) > 1 for index in indices}
    inner = [index for index in over if degree[index] <= 2 and index not in shared]
    weights = {
        index: _diagonal(
            sp.Mul(*(f for f, h in zip(others, held, strict=True) if h == [index])), index
        )
        for index in inner
    }
    rest = sp.Mul(*(factor for factor in others if not factor.has(*inner)))
    words = [_closed(index, weights, ()) for index in inner if degree[index] == 0]
    while edges:
        loose = (i for edge in edges for i in edge.args[1:] if i not in inner or degree[i] == 1)
        words.append(_walk(next(loose, None), edges, weights))
    return Chains(rest, words, [index for index in over if index not in inner])


def _closed(index: Index, weights: dict[Index, Word], middle: Word) -> Word:
    return joined(transposed(_column(index, True)), weights[index], middle, _column(index, True))


def _walk(start: Index | None, edges: list[sp.Expr], weights: dict[Index, Word]) -> Word:
    """Follow the edges from one end to the other, or round a loop, and use them up."""
    here = edges[0].args[1] if start is None else start
    word = (
        () if start is None else transposed(_column(here, here in weights)) + weights.get(here, ())
    )
    while edge := next((edge for edge in edges if here in edge.args[1:]), None):
        edges.remove(edge)
        backwards = edge.args[1] != here
        here = edge.args[1 if backwards else 2]
        word = joined(word, as_letter(edge, backwards), weights.get(here, ()))
        if here not in weights:
            break
    return word if start is None else joined(word, _column(here, here in weights))


def as_entry(word: Word, row: sp.Expr, column: sp.Expr) -> sp.Expr:
    here, factors, over = row, [], []
    last = max((n for n, letter in enumerate(word) if not letter.diagonal), default=None)
    for n, letter in enumerate(word):
        there = here
        if not letter.diagonal:
            there = (
                column
                if n == last
                else sp.S.One
                if letter.columns == POINT
                else fresh(letter.columns)
            )
            over += [there] if n != last and letter.columns != POINT else []
        factors.append(letter.at(here, there))
        here = there
    product = sp.Mul(*factors, sp.KroneckerDelta(row, column) if last is None else 1)
    return Total(product, *over) if over else product


def as_trace(word: Word) -> sp.Expr:
    if not word or word[0].rows == POINT:
        return as_entry(word, sp.S.One, sp.S.One)
    index = fresh(word[0].rows)
    return Total(as_entry(word, index, index), index)


def as_sum(formula: sp.Expr, row: Index, column: Index | None = None) -> Sum | None:
    """The matrix, or column, with these entries, if each term is a product of matrices."""
    found = [_as_word(term, row, column) for term in terms(formula) if term != 0]
    return None if None in found else collected(term for term in found if term)


def _as_word(term: sp.Expr, row: Index, column: Index | None) -> tuple[Word, sp.Expr] | None:
    ends = [row] if column is None else [row, column]
    factors, coefficient = sp.sift(sp.Mul.make_args(term), lambda f: f.has(*ends), binary=True)
    if column is not None and (delta := sp.KroneckerDelta(row, column)) in factors:
        entry = sp.Mul(*(f for f in factors if f != delta)).xreplace({column: row})
        return _diagonal(entry, row), sp.Mul(*coefficient)
    links, others = sp.sift(
        factors,
        lambda f: all(map(f.has, ends)) and bool(_ends(f) or isinstance(f, Total)),
        binary=True,
    )
    if column is None and len(links) != 1:
        links, others = [], factors
    if len(links) > 1 or (column is not None and any(all(map(f.has, ends)) for f in others)):
        return None
    left = _diagonal(sp.Mul(*(f for f in others if f.has(row))), row)
    right = (
        () if column is None else _diagonal(sp.Mul(*(f for f in others if f.has(column))), column)
    )
    if not links:
        outer = () if column is None else transposed(_column(column, True))
        return joined(left, _column(row, True), outer, right), sp.Mul(*coefficient)
    rest, words, junctions = chains(links[0])
    if rest != 1 or junctions or len(words) != 1:
        return None
    for word in (words[0], transposed(words[0])):
        if word[:1] == transposed(_column(row, False)) and (
            column is None or word[-1:] == _column(column, False)
        ):
            middle = word[1:] if column is None else word[1:-1]
            if not {*ends} & {*free_indices(sp.Tuple(*(letter.entry for letter in middle)))}:
                return joined(left, middle, right), sp.Mul(*coefficient)
    return None
