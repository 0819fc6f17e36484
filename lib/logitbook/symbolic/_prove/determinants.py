"""Bring a determinant to a simplest form, by moves that each change it by a known factor."""

from collections.abc import Callable, Iterator

import sympy as sp

from .atoms import Determinant, Table, fresh
from .chains import as_entry, as_sum, is_inverse
from .words import Letter, Rules, Span, Sum, Word, between, collected, joined, size, transposed

MOST_FORMS = 40
Inverses = Callable[[Letter], Sum | None]
Move = tuple[sp.Expr, Sum, Span]  # a factor, and a matrix with its range


def as_table(matrix: Sum, span: Span) -> Table:
    row, column = fresh(span), fresh(span)
    return Table(
        sp.Add(*(c * as_entry(word, row, column) for word, c in matrix.items())), row, column
    )


def determinant(matrix: Sum, span: Span, rules: Rules, inverse_of: Inverses) -> sp.Expr:
    def of_word(word: Word, span: Span) -> sp.Expr:
        if len(word) == 1 and is_inverse(word[0]):
            return 1 / Determinant(word[0].entry.args[0])
        return Determinant(as_table({min(word, transposed(word), key=size): sp.S.One}, span))

    def moves(matrix: Sum, span: Span) -> Iterator[Move]:
        yield sp.S.One, {transposed(word): c for word, c in matrix.items()}, span
        for letter in dict.fromkeys(word[0] for word in matrix if word):
            if letter.columns == span and (inverse := inverse_of(letter)):  # |P| = |L| |L⁻¹P|
                product = (t for word, c in matrix.items() for t in between((), inverse, word, c))
                yield of_word((letter,), span), collected(product), span
        firsts = {word[0] for word in matrix if word}
        if () in matrix and len(firsts) == 1:  # |cI + UV| = cⁿ⁻ᵐ |cI + VU|
            (letter,), c = firsts, matrix[()]
            if letter.columns == span or rules.nonzero(c):
                turned = collected((joined(w[1:], w[:1]), k) for w, k in matrix.items())
                yield c ** (span[1] - letter.columns[1]), turned, letter.columns

    def tidied(factor: sp.Expr, matrix: Sum, span: Span) -> Move:
        """Take out a common number, and common square matrices on the left."""
        matrix = rules.reduced(matrix)
        if not matrix:
            return sp.S.Zero, {(): sp.S.One}, span
        first = min(matrix, key=size)
        if len(matrix) == 1 or rules.nonzero(matrix[first]):
            scale = matrix[first]
            factor *= scale ** span[1]
            matrix = collected((w, c / scale) for w, c in matrix.items())
        for n in range(1, len(first) + 1):
            if first[n - 1].columns == span and all(word[:n] == first[:n] for word in matrix):
                rest = {word[n:]: c for word, c in matrix.items()}
                return tidied(factor * of_word(first[:n], span), rest, span)
        return factor, matrix, span

    def cost(move: Move) -> tuple:
        _, matrix, span = move
        inverses = sum(is_inverse(letter) for word in matrix for letter in word)
        return (
            len(matrix),
            inverses,
            _weight(matrix),
            sorted(map(size, matrix)),
            str(sorted(map(str, matrix.values()))),
            str(span),
        )

    found = [tidied(sp.S.One, matrix, span)]
    for factor, matrix, span in found:
        for scale, moved, new_span in moves(matrix, span) if len(found) < MOST_FORMS else ():
            new = tidied(factor * scale, moved, new_span)
            if _weight(new[1]) <= _weight(found[0][1]) + 3 and all(
                new[1:] != old[1:] for old in found
            ):
                found.append(new)
    factor, matrix, span = min(found, key=cost)
    return factor * Determinant(as_table(matrix, span))


def _weight(matrix: Sum) -> int:
    return sum(letter.weight for word in matrix for letter in word)


def of_table(table: Table, rules: Rules, inverse_of: Inverses) -> sp.Expr:
    matrix = as_sum(table.body, *table.bound)
    return (
        Determinant(table)
        if matrix is None
        else determinant(matrix, table.bound[0].span, rules, inverse_of)
    )
