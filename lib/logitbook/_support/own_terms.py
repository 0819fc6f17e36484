"""Checks on a likelihood that a user wrote. A slip in it would give a wrong fit in silence."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from logitbook._support.arrays import Array

TermsFunction = Callable[[Array, Array], Any]
STEP = 1e-5
AGREEMENT = 1e-4


def with_checked_shapes(terms: TermsFunction) -> TermsFunction:
    """The same function, which now says so if it returns anything but three fitting arrays."""
    if not callable(terms):
        raise TypeError(f"terms must be a function such as logistic_terms, not {terms!r}.")
    return partial(_shaped, terms)


def require_derivatives(terms: TermsFunction, a: Array, t: Array) -> None:
    """Refuse a slope or a curvature that is not the derivative of the term before it."""
    here = _shaped(terms, a, t)
    for step in np.eye(a[0].size).reshape(-1, *a.shape[1:]):
        above, below = _shaped(terms, a + STEP * step, t), _shaped(terms, a - STEP * step, t)
        for order, (name, of) in enumerate([("slope", "value"), ("curvature", "slope")]):
            require_same(
                np.tensordot(here[order + 1], step, step.ndim),
                (above[order] - below[order]) / (2 * STEP),
                a,
                f"The {name} that terms returns is not the derivative of its {of}",
            )


def require_same(given: Any, expected: Array, a: Array, fault: str) -> None:
    """Refuse results that differ, naming the first activation at which they do."""
    if np.shape(given) != expected.shape:
        raise ValueError(f"{fault}: its shape is {np.shape(given)}, not {expected.shape}.")
    wrong = ~np.isclose(given, expected, rtol=AGREEMENT, atol=AGREEMENT / 100)
    if wrong.any():
        n = np.argwhere(wrong)[0][0]
        raise ValueError(
            f"{fault}: at a = {a[n]} it is {given[n]}, and should be {expected[n]}. Check its "
            "formula and its sign."
        )


def _shaped(terms: TermsFunction, a: Array, t: Array) -> list[Array]:
    result = terms(a, t)
    shapes = [a.shape[:1], a.shape, a.shape + a.shape[1:]]
    found = [np.shape(term) for term in result] if np.iterable(result) else result
    if found != shapes:
        raise ValueError(
            f"For activations of shape {a.shape}, terms must return the value, the slope and the "
            f"curvature, of shapes {shapes}, not {found}."
        )
    return [np.asarray(term, dtype=float) for term in result]
