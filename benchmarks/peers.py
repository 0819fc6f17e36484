"""The other libraries, each at its defaults but for the solver and the tolerance.

Limits on iterations are lifted, so that only the tolerance decides when a solver stops.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import statsmodels.api as sm
from glum import GeneralizedLinearRegressor
from sklearn.linear_model import LogisticRegression

from benchmarks.workloads import Problem, Workload
from logitbook._support.arrays import Array

Peer = Callable[[Problem, float], Array]
MAX_ITERATIONS = 1000


def peers_for(workload: Workload) -> dict[str, Peer]:
    """Every solver that fits this very model, by name."""
    peers: dict[str, Peer] = {}
    if workload.model != "probit":
        for solver in ("lbfgs", "newton-cg", "newton-cholesky"):
            peers[f"scikit-learn {solver}"] = partial(_scikit_learn, solver)
    if workload.model == "logistic":
        for solver in ("irls-ls", "lbfgs"):
            peers[f"glum {solver}"] = partial(_glum, solver)
    if workload.model != "softmax" and workload.alpha == 0:
        for solver in ("newton", "bfgs", "lbfgs"):
            peers[f"statsmodels {solver}"] = partial(_statsmodels, solver)
        peers["statsmodels GLM"] = _statsmodels_glm
    elif workload.model == "logistic":
        peers["statsmodels GLM ridge"] = _statsmodels_ridge
    return peers


def _scikit_learn(solver: str, problem: Problem, tolerance: float) -> Array:
    alpha = problem.workload.alpha
    model = LogisticRegression(
        C=1 / alpha if alpha else float("inf"),
        fit_intercept=False,
        solver=solver,
        tol=tolerance,
        max_iter=MAX_ITERATIONS,
    )
    weights = model.fit(problem.design, problem.t).coef_
    return weights[0] if len(weights) == 1 else weights - weights.mean(axis=0)


def _glum(solver: str, problem: Problem, tolerance: float) -> Array:
    model = GeneralizedLinearRegressor(
        family="binomial",
        alpha=problem.workload.alpha / len(problem.t),  # it minimises the mean loss
        l1_ratio=0,
        fit_intercept=False,
        solver=solver,
        gradient_tol=tolerance,
        max_iter=MAX_ITERATIONS,
    )
    return model.fit(problem.design, problem.t).coef_


def _statsmodels(solver: str, problem: Problem, tolerance: float) -> Array:
    options: dict[str, Any] = {
        "newton": {"tol": tolerance},
        "bfgs": {"gtol": tolerance},
        "lbfgs": {"pgtol": tolerance, "factr": 1.0},  # or it stops on the value instead
    }
    model = sm.Logit if problem.workload.model == "logistic" else sm.Probit
    fit = model(problem.t, problem.design).fit
    return fit(method=solver, maxiter=MAX_ITERATIONS, disp=False, **options[solver]).params


def _statsmodels_glm(problem: Problem, tolerance: float) -> Array:
    links = sm.families.links
    link = links.Logit() if problem.workload.model == "logistic" else links.Probit()
    return sm.GLM(problem.t, problem.design, sm.families.Binomial(link)).fit(tol=tolerance).params


def _statsmodels_ridge(problem: Problem, tolerance: float) -> Array:
    """Its only fit with a Gaussian prior. It takes no tolerance."""
    model = sm.GLM(problem.t, problem.design, sm.families.Binomial())
    return model.fit_regularized(alpha=problem.workload.alpha / len(problem.t), L1_wt=0).params
