"""The three models, and referees for them that share no code with the library."""

from types import SimpleNamespace

import mpmath as mp
import numpy as np
import pytest
from scipy.optimize import linprog

import logitbook as lb


@pytest.fixture(scope="session", params=["logistic", "probit", "softmax"])
def fit(request):
    return getattr(lb, f"fit_{request.param}")


@pytest.fixture(scope="session")
def exact():
    return polish_in_high_precision


@pytest.fixture(scope="session")
def is_separated():
    return separated_by_linear_programme


def separated_by_linear_programme(design, codes, n_classes):
    """Stiemke's alternative: there is overlap iff positive multipliers cancel all the margins."""
    unit = np.eye(n_classes)
    margins = np.array(
        [
            np.kron(unit[own] - unit[other], row)
            for row, own in zip(design, codes, strict=True)
            for other in range(n_classes)
            if other != own
        ]
    )
    zeros = np.zeros(margins.shape[1])
    answer = linprog(np.zeros(len(margins)), A_eq=margins.T, b_eq=zeros, bounds=(1, None))
    assert answer.status in (0, 2)
    return answer.status == 2


def polish_in_high_precision(result, design, t, counts=None):
    """Newton's method in 120 digits on the raw values, from ``result`` until it stands still."""
    with mp.workdps(120):
        precise = np.vectorize(lambda x: mp.mpf(float(x)), otypes=[object])
        X = precise(np.asarray(design))
        counts = precise(np.ones(len(X)) if counts is None else counts)
        codes = [result.classes.tolist().index(label) for label in t]
        n_classes = len(result.classes)
        # Activations are contrasts @ W @ φ. For softmax the contrasts are orthonormal.
        contrasts = _helmert(n_classes) if result.model == "softmax" else precise([[0], [1]])
        w = precise(result.weights)
        w = (contrasts.T @ w).ravel() if result.model == "softmax" else w
        prior = np.tile(precise(result.alpha), n_classes - 1)
        maps = [np.kron(contrasts, row) for row in X]
        for _ in range(60):
            log_l, gradient, hessian, probabilities = 0, -prior * w, np.diag(prior), []
            for J, code, count in zip(maps, codes, counts, strict=True):
                y, slope, curvature = _row(result.model, J @ w, code)
                log_l += count * mp.log(y[code])
                gradient = gradient + count * (J.T @ slope)
                hessian = hessian + count * (J.T @ curvature @ J)
                probabilities.append(y)
            size = np.array([mp.sqrt(h) for h in hessian.diagonal()])
            scaled = mp.matrix((hessian / np.outer(size, size)).tolist())
            covariance = np.array(mp.inverse(scaled).tolist()) / np.outer(size, size)
            step = covariance @ gradient
            if max(abs(a) for J in maps for a in J @ step) < 1e-14:
                break
            w = w + step
        else:
            raise AssertionError("There is no optimum near the weights that the fit returned.")
        shown = contrasts if result.model == "softmax" else contrasts[1:]
        spread = np.kron(shown, np.eye(X.shape[1], dtype=int))
        log_det = mp.log(mp.det(scaled)) + 2 * sum(map(mp.log, size))
        occam = sum(map(mp.log, prior)) - prior @ w**2 - log_det
        variances = np.array([(J @ covariance @ J.T).diagonal() for J in maps], dtype=float)
        return SimpleNamespace(
            weights=(spread @ w).astype(float).reshape(result.weights.shape),
            covariance=(spread @ covariance @ spread.T).astype(float),
            probabilities=np.array(probabilities, dtype=float),
            variances=variances if result.model == "softmax" else variances[:, 1],
            log_likelihood=float(log_l),
            log_evidence=float(log_l + occam / 2),
        )


def _helmert(size):
    columns = [[1] * k + [-k] + [0] * (size - k - 1) for k in range(1, size)]
    return np.array([np.array(c) / mp.sqrt(np.dot(c, c).item()) for c in columns]).T


def _row(model, a, code):
    """The probabilities, and the slope and minus the curvature of the observed one's log."""
    if model == "probit":
        y = np.array([mp.ncdf(-a[1]), mp.ncdf(a[1])])
        slope = (1 if code else -1) * mp.npdf(a[1]) / y[code]
        return y, np.array([0, slope]), np.array([[0, 0], [0, slope * (slope + a[1])]])
    y = np.array([mp.exp(x - max(a)) for x in a])
    y = y / y.sum()
    return y, (np.arange(len(a)) == code).astype(int) - y, np.diag(y) - np.outer(y, y)
