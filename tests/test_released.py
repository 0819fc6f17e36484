"""What version 0.1.0 offered still works. tests/data holds its interface, and fits it pickled."""

import inspect
import json
import pickle
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

DATA = Path(__file__).with_name("data")
# Each name's arguments, in order; those that end in "=" have a default.
INTERFACE = json.loads((DATA / "interface.json").read_text("utf-8"))


@pytest.mark.parametrize("name", INTERFACE)
def test_a_released_name_takes_its_released_arguments(name):
    thing, released = resolve_name(name), INTERFACE[name]
    if released is None:
        return
    now = [p for p in inspect.signature(thing).parameters.values() if not p.name.startswith("_")]
    optional = {p.name for p in now if p.default is not p.empty}
    gathering = {p.name for p in now if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    names = [argument.rstrip("=") for argument in released]
    assert [p.name for p in now if p.name in names] == names
    assert {argument[:-1] for argument in released if argument.endswith("=")} <= optional
    assert {p.name for p in now} - set(names) <= optional | gathering
    # A new argument must not push an old one from its place.
    by_position = [p.name for p in now if p.kind == p.POSITIONAL_OR_KEYWORD]
    assert [n for n in by_position if n in names] == by_position[: len({*by_position} & {*names})]


@pytest.mark.parametrize("name", ["logistic", "raw units", "softmax", "network"])
def test_a_released_pickle_predicts_as_it_did(name):
    fitted, method, rows, expected = pickle.loads((DATA / "fits.pickle").read_bytes())[name]
    for model in (fitted, pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_allclose(getattr(model, method)(rows), expected, rtol=1e-10)
    if name == "network":
        assert fitted.with_weights(fitted.path[-1]).jacobian(rows).shape == (8, len(fitted.weights))
        return
    np.testing.assert_allclose(fitted.history[-1].weights, fitted.weights, rtol=1e-7)
    lower, upper = fitted.credible_interval(rows)
    assert ((lower < expected) & (expected < upper)).all()
    assert "std. error" in str(fitted) and fitted.likelihood.name == fitted.model
    spread = fitted.sample(4000, seed=0).std(axis=0)
    np.testing.assert_allclose(spread, fitted.standard_errors, rtol=0.06)
