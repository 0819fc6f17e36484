import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import rosen, rosen_der, rosen_hess

from logitbook import ConvergenceError
from logitbook.newton import minimize, newton_step


def two_coins(w):
    """One head and one tail, for which the full step is w - sinh w."""
    return 2 * np.logaddexp(w / 2, -w / 2)[0], np.tanh(w / 2), 0.5 / np.cosh(w / 2)[None] ** 2


def test_damping_rescues_a_start_from_which_full_steps_diverge():
    start = np.array([3.0])
    assert_allclose(start + newton_step(*two_coins(start)[1:]), 3 - np.sinh(3))
    search = minimize(two_coins, start)
    assert search.converged and abs(search.weights[0]) < 1e-12
    assert [point.step_length for point in search.history[:3]] == [0, 0.5, 1]
    assert (np.diff([point.objective for point in search.history]) <= 0).all()


def test_an_indefinite_hessian_still_leads_downhill():
    start = np.array([0.0, 1.0])
    assert np.linalg.eigvalsh(rosen_hess(start))[0] < 0
    search = minimize(lambda w: (rosen(w), rosen_der(w), rosen_hess(w)), start)
    assert_allclose(search.weights, 1)


def test_a_vanishing_gradient_is_not_convergence():
    search = minimize(lambda w: (np.exp(-w[0]), -np.exp(-w), np.exp(-w)[None]), [0.0], max_steps=90)
    assert not search.converged
    assert len(search.history) == 91 and search.history[-1].gradient_norm < 1e-30


@pytest.mark.parametrize("hessian", [[[1, 1], [1, 1]], [[1, 0], [0, -1]], [[1, 0], [0, np.nan]]])
def test_no_step_without_a_positive_definite_hessian(hessian):
    with pytest.raises(ConvergenceError, match="positive definite"):
        newton_step([1, 1], hessian)


def test_mismatched_shapes():
    with pytest.raises(ValueError, match="shape"):
        newton_step([1, 1], np.eye(3))
