"""Matrix algebra: sums of words whose letters do not commute, and rewriting by relations.

A relation, such as A A⁻¹ - I, is a sum of words that equals zero. Every rule here is a
combination of the given relations, so rewriting by one never changes a value.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

import sympy as sp

from .._terms.indexing import Index
from .atoms import hidden
from .sums import standard

Span = tuple[sp.Expr, sp.Expr]
POINT: Span = (sp.S.One, sp.S.One)
MOST_RULES = 60
MOST_CLOSED_WORDS = 400


def row_of(span: Span) -> Index:
    return Index("<row", *span)


def column_of(span: Span) -> Index:
    return Index("<column", *span)


class Letter(NamedTuple):
    """A matrix, by its entry at `row_of(rows)` and `column_of(columns)`."""

    entry: sp.Expr
    rows: Span
    columns: Span
    diagonal: bool = False  # then the entry is that on the diagonal, at `row_of(rows)`

    def at(self, row: sp.Expr, column: sp.Expr) -> sp.Expr:
        return self.entry.xreplace({row_of(self.rows): row, column_of(self.columns): column})

    @property
    def weight(self) -> int:
        return int(not self.diagonal and POINT not in (self.rows, self.columns))


Word = tuple[Letter, ...]
Sum = dict[Word, sp.Expr]


@cache
def _flipped(letter: Letter) -> Letter:
    if letter.diagonal:
        return letter
    entry = letter.at(column_of(letter.rows), row_of(letter.columns))
    return Letter(standard(entry), letter.columns, letter.rows)


def transposed(word: Word) -> Word:
    return tuple(map(_flipped, reversed(word)))


@cache
def _rank(letter: Letter) -> tuple:
    return sp.count_ops(letter.entry), len(str(letter)), str(letter)


def size(word: Word) -> tuple:
    """The order in which words count as simpler. Rewriting goes down it, and so ends."""
    return sum(letter.weight for letter in word), len(word), tuple(map(_rank, word))


def joined(*words: Word) -> Word:
    """The product. Diagonal matrices that meet become one."""
    letters: list[Letter] = []
    for letter in (letter for word in words for letter in word):
        if letter.diagonal and letters and letters[-1].diagonal:
            letter = letter._replace(entry=letters.pop().entry * letter.entry)
        if not (letter.diagonal and letter.entry == 1):
            letters.append(letter)
    return tuple(letters)


def collected(terms: Iterable[tuple[Word, sp.Expr]]) -> Sum:
    total: Sum = {}
    for word, coefficient in terms:
        total[word] = total.get(word, sp.S.Zero) + coefficient
    tidy = ((word, _cancelled(coefficient)) for word, coefficient in total.items())
    return {word: coefficient for word, coefficient in tidy if coefficient != 0}


def _cancelled(coefficient: sp.Expr) -> sp.Expr:
    if not coefficient.has(sp.Add):
        return coefficient
    plain, back = hidden(coefficient)
    return sp.factor(sp.cancel(plain)).xreplace(back)


def between(left: Word, middle: Sum, right: Word, scale: sp.Expr = sp.S.One) -> Iterator[tuple]:
    return ((joined(left, word, right), scale * c) for word, c in middle.items())


class Rules:
    """Relations, each solved for its largest word, and those that follow where two overlap."""

    def __init__(self, relations: Iterable[Sum], nonzero: Callable[[sp.Expr], bool]) -> None:
        self.nonzero = nonzero
        self.rules: dict[Word, Sum] = {}
        self.doubtful: list[sp.Expr] = []  # what a rule would have had to divide by
        self._closed: dict[Word, Sum] = {}
        self._seen: set[Word] = set()
        pending = [r for relation in relations for r in (relation, _transposed_sum(relation))]
        longest = max((len(word) for relation in pending for word in relation), default=0) + 2
        while pending and len(self.rules) < MOST_RULES:
            pending.sort(key=lambda relation: max(map(size, relation), default=()), reverse=True)
            solved = self._solved(self.reduced(pending.pop()))
            if solved and 0 < len(solved[0]) <= longest:
                pending += self._added(*solved)

    def _solved(self, relation: Sum) -> tuple[Word, Sum] | None:
        if not relation:
            return None
        lead = max(relation, key=size)
        if not self.nonzero(relation[lead]):
            self.doubtful.append(relation[lead])
            return None
        return lead, collected((w, -c / relation[lead]) for w, c in relation.items() if w != lead)

    def _added(self, lead: Word, value: Sum) -> Iterator[Sum]:
        for other in [other for other in self.rules if _place(lead, other) is not None]:
            yield collected([(other, -sp.S.One), *self.rules.pop(other).items()])
        self.rules[lead] = value
        for other in self.rules:
            for first, second in {(lead, other): 0, (other, lead): 0}:
                for n in range(1, min(len(first), len(second))):
                    if first[-n:] == second[:n]:  # one word that can be rewritten in two ways
                        one = between((), self.rules[first], second[n:])
                        two = between(first[:-n], self.rules[second], (), -sp.S.One)
                        yield collected([*one, *two])

    def reduced(self, total: Sum) -> Sum:
        while True:
            for word, lead in ((w, lead) for w in total for lead in self.rules):
                if (n := _place(lead, word)) is not None:
                    new = between(word[:n], self.rules[lead], word[n + len(lead) :], total[word])
                    total = collected([*new, *((w, c) for w, c in total.items() if w != word)])
                    break
            else:
                return total

    def study(self, word: Word) -> None:
        """Learn what the rules say of a word's trace, however it is rotated or transposed."""
        pending = [_simplest(word)]
        while pending and len(self._seen) < MOST_CLOSED_WORDS:
            if not (word := pending.pop()) or word in self._seen:
                continue
            self._seen.add(word)
            for variant in _variants(word):
                rewritten = self.reduced({variant: sp.S.One})
                if () in rewritten:  # the trace of the identity
                    lower, upper = variant[0].rows if variant else word[0].rows
                    rewritten[()] *= upper - lower + 1
                terms = [(_simplest(w), c) for w, c in rewritten.items()]
                pending += [w for w, _ in terms]
                if solved := self._solved(self._eliminated([(word, -sp.S.One), *terms])):
                    self._closed.update([solved] if solved[0] else [])

    def trace(self, word: Word) -> Sum:
        """The trace, as a sum of simpler ones. The empty word stands for the number 1."""
        return self._eliminated([(_simplest(word), sp.S.One)])

    def _eliminated(self, terms: Iterable[tuple[Word, sp.Expr]]) -> Sum:
        total = collected(terms)
        while word := next((word for word in total if word in self._closed), None):
            scale = total.pop(word)
            total = collected(
                [*total.items(), *((w, scale * c) for w, c in self._closed[word].items())]
            )
        return total


def _transposed_sum(total: Sum) -> Sum:
    return {transposed(word): coefficient for word, coefficient in total.items()}


def _place(part: Word, word: Word) -> int | None:
    return next(
        (n for n in range(len(word) - len(part) + 1) if word[n : n + len(part)] == part), None
    )


def rotations(word: Word) -> list[Word]:
    """The words with the same trace. One that starts at a vector is only cut at another."""
    closed = any(letter.rows == POINT for letter in word)
    turned = (word[n:] + word[:n] for n in range(len(word)) if not closed or word[n].rows == POINT)
    return [joined(other) or other for other in turned]


def _variants(word: Word) -> list[Word]:
    return list(dict.fromkeys([*rotations(word), *rotations(transposed(word))]))


def _simplest(word: Word) -> Word:
    return min(_variants(word), key=size, default=word)
