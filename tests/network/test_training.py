import io
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

from logitbook.datasets import make_blobs, make_curve, make_moons
from logitbook.network import Architecture, Network, backpropagate, fit_network, progress, train


def rms(net, x, t):
    return np.sqrt(np.mean((net.predict(x) - t) ** 2))


@pytest.mark.parametrize(
    ("target", "bound"), [("square", 1e-3), ("sine", 1e-3), ("abs", 0.02), ("step", 0.01)]
)
def test_three_tanh_units_fit_the_four_curves(target, bound):
    x, t = make_curve(target)
    net = fit_network(x, t)
    assert net.weights.shape == (10,) and net.predict(x).shape == (50,)
    assert rms(net, x, t) < bound
    assert net.objective == net.restart_objectives.min()


def test_a_seed_fixes_every_run_to_the_last_bit():
    x, t = make_curve("step")  # the most sensitive to rounding
    first, again, other = (fit_network(x, t, restarts=8, seed=seed) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.restart_weights, again.restart_weights)
    assert not np.array_equal(first.weights, other.weights)


@pytest.mark.parametrize("output", ["linear", "sigmoid", "softmax"])
def test_the_path_descends_to_a_minimum_of_the_stated_objective(output):
    X, t = make_moons(80, noise=0.25)
    net = fit_network(X, t, output=output, alpha=0.05, restarts=2)
    along = [backpropagate(net.with_weights(w), X, t).loss + 0.025 * w @ w for w in net.path]
    assert len(along) > 5 and np.all(np.diff(along) < 1e-12)
    assert net.converged and net.objective == pytest.approx(along[-1])
    np.testing.assert_allclose(backpropagate(net, X, t).gradient, -0.05 * net.weights, atol=1e-3)


def test_running_out_of_steps_is_not_convergence():
    net = fit_network(*make_curve("sine"), restarts=1, max_steps=3)
    assert not net.converged and len(net.path) <= 4


def test_separated_classes_have_no_minimum():
    X, t = make_blobs(20, [[-4], [4]])
    assert not fit_network(X, t, output="sigmoid", restarts=2).converged
    assert fit_network(X, t, output="sigmoid", restarts=2, alpha=0.1).converged


@pytest.mark.parametrize(
    ("offset", "scale", "t_offset", "t_scale"),
    [(1.7e9, 3600, 0, 1), (0, 1e-9, 0, 1e9), (0, 1e9, 0, 1e-9), (0, 1, 1e6, 1)],
)
def test_the_units_of_the_data_do_not_matter(offset, scale, t_offset, t_scale):
    x, t = make_curve("sine")
    x, t = offset + scale * x, t_offset + t_scale * t
    assert rms(fit_network(x, t, restarts=4), x, t) < 1e-3 * t_scale


def test_a_large_regression_and_a_constant_input():
    x, t = make_curve("sine", 600)
    X = np.column_stack([x, np.full(600, 0.1)])
    options = {"hidden": (12, 12), "restarts": 1, "max_steps": 30}
    plain, tiny = fit_network(X, t, **options), fit_network(X, 1e-6 * t, **options)
    assert rms(plain, X, t) < 0.2 * t.std()
    np.testing.assert_allclose(1e6 * tiny.predict(X), plain.predict(X), atol=1e-6)


def test_labels_of_any_spelling_and_one_of_k_targets_agree():
    X, t = make_blobs(45, [[0, 3], [-3, 0], [3, 0]])
    options = {"output": "softmax", "activation": "relu", "alpha": 0.1, "restarts": 2}
    named = fit_network(X, np.array(["a", "b", "c"])[t], **options)
    assert named.classes == ("a", "b", "c")
    assert np.mean(named.predict(X).argmax(axis=1) == t) > 0.95
    np.testing.assert_array_equal(named.weights, fit_network(X, np.eye(3)[t], **options).weights)
    options["output"] = "sigmoid"
    signs = fit_network(X, np.where(t == 0, 1, -1), **options)
    np.testing.assert_array_equal(signs.predict(X), fit_network(X, t == 0, **options).predict(X))


def test_the_prediction_has_the_shape_of_the_targets():
    x, t = make_curve("sine", 8)  # fewer points than weights
    for targets in (t, t[:, None], np.column_stack([t, -t])):
        assert fit_network(x, targets, restarts=1, max_steps=5).predict(x).shape == targets.shape


def test_a_skip_connection_is_trained():
    x, t = make_curve(lambda x: np.tanh(5 * x) + 2 * x)
    skip = Architecture((1, 1, 1)).with_connections(((0, 0), (2, 0)))
    net = fit_network(x, t, architecture=skip, restarts=5)
    assert net.weights[skip.connections.index(((0, 0), (2, 0)))] == pytest.approx(2)


def test_train_starts_where_it_is_told_to(random_network):
    start, (x, t) = random_network(Architecture((1, 3, 1))), make_curve("sine")
    net = train(start, x, t)
    np.testing.assert_array_equal(net.path[0], start.weights)
    assert rms(net, x, t) < 0.01 and type(net.with_weights(net.path[0])) is Network


def test_a_frame_with_other_columns_is_refused():
    X, t = make_moons(20)
    frame = pd.DataFrame(X, columns=["u", "v"])
    net = fit_network(frame, t, restarts=1, max_steps=5)
    np.testing.assert_array_equal(net.predict(frame), net.predict(X))
    with pytest.raises(ValueError, match=r"trained on \['u', 'v'\]"):
        net.with_weights(net.weights).predict(frame[["v", "u"]])


@pytest.mark.parametrize("has_tqdm", [True, False])
@pytest.mark.parametrize(
    ("work", "asked", "shown"),
    [(1e6, None, False), (1e12, None, True), (1e12, False, False), (1, True, True)],
)
def test_outside_a_terminal_only_size_or_a_request_shows_progress(
    monkeypatch, has_tqdm, work, asked, shown
):
    if not has_tqdm:
        monkeypatch.setitem(sys.modules, "tqdm", None)
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    assert list(progress.counted(3, work, asked)) == [0, 1, 2]
    assert ("0/3" in sys.stderr.getvalue()) if shown else sys.stderr.getvalue() == ""


@pytest.mark.parametrize(
    ("t", "options", "message"),
    [
        ([0, 1, np.nan], {}, "t has a missing value.*position 2"),
        ([0, 1, np.nan], {"output": "sigmoid"}, "t has a missing.*row 2"),
        ([0, 1], {}, "X has 3 rows"),
        ([0, 1, 1e200], {}, "Rescale it"),
        ([0, 1, 1], {"alpha": -1}, "alpha must not be negative"),
        ([0, 1, 1], {"restarts": 0}, "restarts must be at least 1"),
        ([0, 1, 1], {"hidden": (0,)}, "positive whole numbers"),
        ([0, 1, 1], {"output": "probit"}, "output must be one of"),
        ([0, 1, 2], {"output": "sigmoid"}, "Use output='softmax'"),
        ([1, 1, 1], {"output": "softmax"}, "only one class"),
        (np.ones((3, 2)), {"output": "softmax"}, "sum to 1 in each row, but row 0"),
        ([0, 1, 1], {"hidden": (2,), "architecture": Architecture((1, 2, 1))}, "not both"),
        ([0, 1, 1], {"architecture": Architecture((2, 2, 1))}, "has 2 input"),
    ],
)
def test_bad_input(t, options, message):
    with pytest.raises(ValueError, match=message):
        fit_network([1, 2, 3], t, **options)


@pytest.mark.parametrize(
    ("t", "output", "message"),
    [
        (["no", "yes"] * 20, "linear", "output='sigmoid' for two classes"),
        (pd.Categorical([0, 5] * 20), "linear", "output='sigmoid' for two classes"),
        (["no", "yes"] * 20, "logistic", "output must be one of.*not 'logistic'"),
        (np.linspace(0, 1.0000001, 40), "sigmoid", r"between 0 and 1.*row 39 is \[1.0000001\]"),
        (np.linspace(-1e-9, 1, 40), "sigmoid", "must not be negative.*position 0"),
        (np.linspace(0, 9, 40), "softmax", "measurement use output='linear'"),
    ],
)
def test_targets_that_do_not_suit_the_output(t, output, message):
    with pytest.raises(ValueError, match=message):
        fit_network(np.arange(40), t, output=output)


@pytest.mark.parametrize("wrap", [lambda t: t, pd.Series, pd.DataFrame])
@pytest.mark.parametrize("order", [[0, 1], [1, 0], [False, True]])
def test_a_categorical_holds_labels_in_its_own_order(wrap, order):
    X, t = make_moons(20)
    labels = wrap(pd.Categorical(np.array(order)[t], categories=order))
    options = {"output": "sigmoid", "restarts": 1, "max_steps": 5}
    net, plain = fit_network(X, labels, **options), fit_network(X, t, **options)
    assert net.classes == tuple(order)
    np.testing.assert_array_equal(net.weights, plain.weights)
    assert backpropagate(net, X, labels).loss == backpropagate(plain, X, t).loss


@pytest.mark.parametrize("wrap", [pd.Series, pd.DataFrame])
def test_rows_in_another_order_are_refused(wrap):
    x, t = map(wrap, make_curve("sine", 10))
    net = fit_network(x[::-1], t[::-1], restarts=1, max_steps=5)
    for call in (fit_network, partial(train, net), partial(backpropagate, net)):
        with pytest.raises(ValueError, match="t is indexed like.*another order"):
            call(x[::-1], t)
