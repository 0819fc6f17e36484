"""The fit on one page is the library's fit, and chapter 2 shows it as it stands."""

import ast
import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose

import logitbook as lb
from booktools import notebooks
from logitbook.datasets import make_linear
from logitbook.reference import plain


@pytest.mark.parametrize("alpha", [0.01, 3])
@pytest.mark.parametrize("n_rows", [6, 200, 30_000])  # separable, usual, and with the short cuts
def test_two_classes(n_rows, alpha):
    X, t = make_linear(n_rows, [0.3, 2, -1])
    weights, covariance, evidence = plain.fit(plain.logistic_error, lb.with_bias(X), t, alpha)
    fast = lb.fit_logistic(lb.with_bias(X), t, alpha=alpha)
    assert_allclose(fast.weights, weights, rtol=1e-9)
    assert_allclose(fast.covariance, covariance, rtol=1e-7)
    assert fast.log_evidence() == pytest.approx(evidence, abs=1e-7)


@pytest.mark.parametrize("alpha", [0.01, 3])
@pytest.mark.parametrize("n_rows", [12, 200, 30_000])
def test_many_classes(n_rows, alpha):
    X, t = make_linear(n_rows, [[0, 0, 0], [0.5, 1.5, -1], [-0.5, -1, 1]])
    design = lb.with_bias(X)
    weights, covariance, evidence = plain.fit(plain.softmax_error, design, np.eye(3)[t], alpha)
    fast = lb.fit_softmax(design, t, alpha=alpha, classes=[0, 1, 2])
    assert_allclose(fast.weights.ravel(), weights, atol=1e-8)
    # The library leaves out the shifts of all classes together, which keep the prior's variance.
    shifts = np.kron(np.full((3, 3), 1 / 3), np.eye(3)) / alpha
    assert_allclose(fast.covariance + shifts, covariance, rtol=1e-7, atol=1e-8)
    assert fast.log_evidence() == pytest.approx(evidence, abs=1e-7)


def functions(source):
    """Each function's code, without its annotations."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        node.annotation = node.returns = None
    return {node.name: ast.unparse(node) for node in tree.body if isinstance(node, ast.FunctionDef)}


def test_chapter_2_shows_the_same_code():
    cells = notebooks.read(notebooks.ROOT / "chapters" / "02-newton.ipynb").cells
    shown = functions("\n".join(c.source for c in cells if c.id in ("plain-models", "plain-fit")))
    assert shown == functions(inspect.getsource(plain)) != {}
