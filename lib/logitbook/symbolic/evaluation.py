"""Lines are typed with SymPy's evaluation off, and nothing can be proved or printed that way."""

from collections.abc import Iterator
from contextlib import contextmanager

import sympy as sp


@contextmanager
def evaluating() -> Iterator[None]:
    """Turn evaluation on. Unlike `sympy.evaluate`, this also works as a decorator."""
    with sp.evaluate(True):
        yield
