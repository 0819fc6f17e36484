"""Seeded values for every symbol, array and unspecified function in a line."""

import random
from typing import Any

import sympy as sp

from .indexing import Index


class Point:
    """One trial: values are made on demand, and depend only on the seed and the name.

    Seed 0 makes every real number positive and all indices equal, and seed 1 makes them negative,
    so a step that fails on one side of zero is sure to be tried there.
    """

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.nudges: dict[tuple, Any] = {}  # corrections that make the premises hold
        self.used: dict[tuple, Any] = {}

    def number(self, like: sp.Expr, *position: object) -> Any:
        """A value for a symbol, or for one entry of an array, that obeys its assumptions."""
        key = (like, *position)  # not the name: a point serves many chains, each with its own x
        if key not in self.used:
            self.used[key] = self._draw(*key)
        return self.used[key]

    def _draw(self, like: sp.Expr, *position: object) -> Any:
        source = random.Random(f"{self.seed} {(like.name, *position)}")
        if isinstance(like, Index):
            last = like.upper.xreplace({s: self.number(s) for s in like.upper.free_symbols})
            return int(like.lower) if self.seed == 0 else source.randint(like.lower, int(last))
        sign = 1 if like.is_nonnegative else -1 if like.is_nonpositive else 0
        chosen = sign or (1, -1, source.choice((1, -1)))[min(self.seed, 2)]
        if like.is_integer:
            return chosen * (2 if like.is_even else 3 if like.is_odd else source.choice((2, 3)))
        value = chosen * source.randint(40, 170) / 100
        nudge = self.nudges.get((like, *position), 0)
        return value * 2**nudge if sign else value + nudge

    def array(self, like: sp.Symbol, size: int, definite: bool) -> list:
        """A vector, or a positive definite matrix made as G Gᵀ + I."""
        entry = sp.Symbol(like.name, real=True)
        span = range(size)
        if not definite:
            return [self.number(entry, i) for i in span]
        # Whole numbers, so that the matrix is exactly symmetric in any precision.
        g = [[round(2 * self._draw(entry, i, j)) for j in span] for i in span]
        return [[sum(g[i][k] * g[j][k] for k in span) / 4 + (i == j) for j in span] for i in span]

    def function(self, like: sp.Expr, arguments: list, context: Any) -> Any:
        """A smooth stand-in with no symmetry: a lopsided hill, or its exponential if positive."""
        shape = sp.Symbol(like.func.__name__, real=True)
        value = context.convert(self.number(shape, "height"))
        for place, x in enumerate(arguments):
            slope, phase = (self.number(shape, part, place) for part in ("slope", "phase"))
            value += slope * x - x * x / 2 + context.sin(x + sum(arguments) / 2 + phase) / 8
        return context.exp(value) if like.is_nonnegative else value

    def describe(self) -> str:
        def name(key: tuple) -> str:
            return f"{key[0]}{list(key[1:]) or ''}"

        shown = sorted(self.used.items(), key=lambda item: (len(item[0]), str(item[0])))
        values = [f"{name(key)} = {float(value):.6g}" for key, value in shown]
        return ", ".join(values[:24]) + (", ..." if len(values) > 24 else "")
