"""Input as people have it."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import logitbook as lb

DESIGN = np.c_[np.ones(8), np.repeat([0.0, 1.0], 4)]
T = np.array([1, 0, 0, 0, 1, 1, 1, 0])
FRAME = pd.DataFrame(DESIGN, columns=["bias", "dose"])


def changed(array, index, value, dtype=float):
    array = array.astype(dtype)
    array[index] = value
    return array


@pytest.mark.parametrize(
    "design",
    [
        DESIGN.tolist(),
        *(DESIGN.astype(kind) for kind in (int, bool, np.uint8, np.float32, ">f8", object)),
        np.asfortranarray(DESIGN),
        np.kron(DESIGN, np.ones((2, 3)))[::2, ::3],
        DESIGN[::-1].copy()[::-1],
        np.ma.array(DESIGN),
        [[Decimal(x) for x in row] for row in DESIGN],
        FRAME,
        FRAME.astype({"bias": "Int64", "dose": "boolean"}),
        FRAME.astype({"bias": "int8", "dose": "float64[pyarrow]"}),
    ],
)
def test_every_form_of_design_gives_the_same_fit(fit, design):
    result = fit(design, T)
    assert_allclose(result.weights, fit(DESIGN, T).weights, rtol=1e-13)
    assert_allclose(result.predict_proba(design)[:, 1], 0.25 + DESIGN[:, 1] / 2, rtol=1e-12)


@pytest.mark.parametrize(
    ("t", "classes"),
    [
        (T == 1, [False, True]),
        (["yes" if x else "no" for x in T], ["no", "yes"]),
        (2.0 * T - 1, [-1, 1]),
        (T + 1, [1, 2]),
        (T[:, None], [0, 1]),
        (pd.Series(np.where(T, "yes", "no")), ["no", "yes"]),
        (pd.Categorical.from_codes(2 * T, ["low", "unused", "high"]), ["low", "high"]),
        (pd.DataFrame({"t": pd.Categorical.from_codes(T, [9, 2])}), [9, 2]),
    ],
)
def test_every_spelling_of_the_labels_gives_the_same_fit(fit, t, classes):
    result = fit(DESIGN, t)
    assert result.classes.tolist() == classes
    assert_allclose(result.weights, fit(DESIGN, T).weights)


def test_the_second_class_is_the_positive_one(fit):
    assert_allclose(fit(DESIGN, T, classes=[1, 0]).weights, -fit(DESIGN, T).weights)


def test_a_row_of_weight_zero_is_dropped_before_anything_looks_at_it(fit):
    design = lb.with_bias([0, 0, np.nan, 1, 1, 7])
    result = fit(design, [1, 0, None, 1, 0, 5], sample_weight=[1, 3, 0, 3, 1, 0])
    assert_allclose(result.covariance, fit(DESIGN, T).covariance)
    assert result.bic == pytest.approx(fit(DESIGN, T).bic)


def test_inputs_are_neither_changed_nor_kept_nor_locked(fit):
    start = np.zeros((2, 2) if fit is lb.fit_softmax else 2)
    given = {"design": DESIGN, "t": T, "alpha": np.ones(2), "sample_weight": np.ones(8)}
    given |= {"classes": np.arange(2), "start": start}
    copies = {name: value.copy() for name, value in given.items()}
    result = fit(**copies)
    for name, value in copies.items():
        assert_array_equal(value, given[name])
        value[...] = 7
    assert result.alpha.tolist() == [1, 1] and result.classes.tolist() == [0, 1]
    assert not result.history[0].weights.any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"design": changed(DESIGN, (5, 1), np.nan)}, "design has a missing .*row 5, column 1"),
        ({"design": changed(DESIGN, (2, 0), -np.inf)}, "design has an infinite .*row 2, column 0"),
        ({"design": changed(DESIGN, (5, 1), None, object)}, "missing .*row 5, column 1"),
        ({"design": np.ma.masked_equal(DESIGN, 0)}, "missing .*row 0, column 1"),
        ({"design": FRAME.astype("Int64").mask(FRAME == 0)}, "missing .*row 0, column 'dose'"),
        ({"design": changed(DESIGN, (3, 1), "n/a", object).tolist()}, "text 'n/a' at row 3, col"),
        (
            {"design": FRAME.assign(site="A")},
            "text 'A' at row 0, column 'site'.*same columns for new rows",
        ),
        ({"design": FRAME.astype({"dose": "category"})}, "column 'dose', is categorical"),
        ({"design": FRAME.assign(day=pd.Timestamp(0))}, "column 'day', holds dates"),
        ({"design": sparse.csr_array(DESIGN)}, "sparse.*toarray"),
        ({"design": DESIGN + 1j}, "complex"),
        ({"design": [[1, 2], [1]]}, "design has rows of different lengths"),
        ({"design": DESIGN[:, 1]}, "design must have shape.*with_bias"),
        ({"design": DESIGN[:0], "t": []}, "design is empty"),
        ({"design": DESIGN[:, :0]}, "design is empty"),
        ({"design": np.broadcast_to(1.0, (8, 10**6))}, "limit is 8,192"),
        ({"t": T[1:]}, r"t must have one label for each of the 8 rows.*\(7,\)"),
        ({"t": np.eye(2)[T]}, "argmax"),
        ({"t": changed(T, 4, np.nan)}, "t has a missing .* row 4"),
        ({"t": ["a", "b", np.nan, *"ababa"]}, "t has a missing .* row 2"),
        ({"t": pd.Categorical([*"abababa", None])}, "t has a missing .* row 7"),
        ({"t": [1, "1"] * 4}, "t mixes labels"),
        ({"design": FRAME, "t": pd.Series(T).sort_values()}, "t is indexed .* another order"),
        ({"design": FRAME, "alpha": pd.Series({"dose": 1, "bias": 0})}, "alpha is indexed"),
        ({"classes": [0, 2]}, "label 1 at row 0"),
        ({"classes": [0, 0]}, "classes repeats"),
        ({"classes": "01"}, "classes must be a list"),
        ({"alpha": -1}, "alpha must not be negative"),
        ({"alpha": [1, np.inf]}, "alpha has an infinite .*position 1"),
        ({"alpha": [1, 1, 1]}, "alpha must be a number, or one for each of the 2"),
        ({"alpha": "evidence"}, "alpha has the text"),
        ({"sample_weight": changed(T, 6, -1)}, "sample_weight must not be negative.*position 6"),
        ({"sample_weight": 0 * T}, "sample_weight is 0 for every row"),
        ({"sample_weight": [1, 2]}, "sample_weight must have one number"),
        ({"start": [0, 0, 0]}, "start must have shape"),
    ],
)
def test_bad_input_is_refused_with_its_place(fit, arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(**{"design": DESIGN, "t": T, **arguments})


def test_too_many_classes():
    with pytest.raises(ValueError, match="two classes.*fit_softmax"):
        lb.fit_probit(DESIGN, np.arange(8) % 3)
    with pytest.raises(ValueError, match="looks like a measurement"):
        lb.fit_softmax(np.ones((50, 1)), np.linspace(0, 1, 50))


@pytest.mark.parametrize("method", ["predict_proba", "predictive"])
@pytest.mark.parametrize(
    ("design", "message"),
    [
        (FRAME[["dose", "bias"]], "another order"),
        ([FRAME.iloc[0, ::-1]], "another order"),
        (FRAME.rename(columns={"dose": "age"}), r"lacks \['dose'\] and it adds \['age'\]"),
        (DESIGN[:, 1:], "with_bias"),
        (changed(DESIGN, (5, 1), np.nan), "missing .*row 5, column 1"),
        (DESIGN[:0], "empty"),
    ],
)
def test_a_bad_design_is_refused_at_prediction(fit, method, design, message):
    with pytest.raises(ValueError, match=message):
        getattr(fit(FRAME, T), method)(design)


def test_with_bias_keeps_a_frame_and_its_index():
    frame = pd.DataFrame({"dose": [2, 3]}, index=["a", "b"])
    design = lb.with_bias(frame)
    assert design.to_dict() == {"bias": {"a": 1, "b": 1}, "dose": {"a": 2, "b": 3}}
    assert list(frame) == ["dose"]
    with pytest.raises(ValueError, match="already has a column named 'bias'"):
        lb.with_bias(design)
    with pytest.raises(ValueError, match="X is categorical"):
        lb.with_bias(frame.dose.astype("category"))
