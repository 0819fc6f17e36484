"""Class labels of any spelling, turned into the numbers 0 to K - 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from logitbook.inputs import is_missing


def encode_labels(
    t: Any, classes: Any, n_rows: int, kept: NDArray[np.intp] | None
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The classes, and for each of the rows ``kept`` (None for all) its place among them."""
    labels = _as_labels(t, "t")
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.shape != (n_rows,):
        hint = " For one-of-K targets pass t.argmax(axis=1)." if labels.ndim == 2 else ""
        raise ValueError(
            f"t must have one label for each of the {n_rows} rows of design, but its shape is "
            f"{labels.shape}.{hint}"
        )
    if kept is not None:
        labels = labels[kept]
    _refuse_missing(labels, "t", kept)
    found, codes = _distinct(labels)
    if classes is not None:
        chosen = _as_classes(classes)
    elif len(found) < 2:
        raise ValueError(
            f"t has only one class, {found.tolist()[0]!r}. Name all the classes, as in "
            "classes=[0, 1], and give a prior, as in alpha=1."
        )
    elif (order := _category_order(t)) is not None:
        present = set(found.tolist())
        chosen = order[[label in present for label in order.tolist()]]
    elif found.dtype == object:
        chosen = _sorted(found)
    else:
        return found, codes
    place = {label: k for k, label in enumerate(chosen.tolist())}
    for code, label in enumerate(found.tolist()):
        if label not in place:
            row = int(np.argmax(codes == code))
            raise ValueError(
                f"t has the label {label!r} at row {row if kept is None else kept[row]}, which "
                f"is not in classes={chosen.tolist()}. Add it to classes, or drop those rows."
            )
    return chosen, np.array([place[label] for label in found.tolist()])[codes]


def _as_labels(data: Any, argument: str) -> NDArray[Any]:
    if hasattr(data, "toarray"):
        raise ValueError(f"{argument} is a sparse matrix. Give a list or an array of labels.")
    try:
        labels = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{argument} is ragged. Give a flat list of labels.") from error
    if labels.dtype.kind in "US" and not isinstance(data, np.ndarray):
        # NumPy would turn a NaN among strings into the label "nan", and 1 into "1".
        objects = np.asarray(data, dtype=object)
        if not all(isinstance(label, str | bytes) for label in objects.flat):
            return objects
    if isinstance(data, np.ma.MaskedArray) and data.mask.any():
        labels = labels.astype(object)
        labels[data.mask] = None
    return labels.astype(object) if labels.dtype.kind == "T" else labels


def _refuse_missing(labels: NDArray[Any], argument: str, kept: NDArray[np.intp] | None) -> None:
    if labels.dtype.kind in "fcmM":
        missing = ~np.isfinite(labels)
    elif labels.dtype == object:
        missing = np.array([is_missing(label) for label in labels], dtype=bool)
    else:
        return
    if missing.any():
        row = int(missing.argmax())
        raise ValueError(
            f"{argument} has a missing or infinite label ({labels[row]}) at row "
            f"{row if kept is None else kept[row]} (counting from 0). Drop that row, or label it."
        )


def _distinct(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The distinct labels, sorted unless they are Python objects, and each row's place."""
    if labels.dtype == object:
        place: dict[Any, int] = {}
        codes = np.array([place.setdefault(label, len(place)) for label in labels])
        return np.fromiter(place, dtype=object), codes
    if labels.dtype.kind in "biuf":  # two numbers, the usual case, need no sorting
        low, high = labels.min(), labels.max()
        is_high = labels == high
        if low != high and (is_high | (labels == low)).all():
            return np.array([low, high]), is_high.view(np.uint8)
    found = np.unique(labels)
    return found, np.searchsorted(found, labels)


def _sorted(found: NDArray[Any]) -> NDArray[Any]:
    try:
        return np.sort(found)
    except TypeError as error:
        raise ValueError(
            f"t mixes labels that have no order: {found.tolist()[:10]}. Give them one type, or "
            "list them in classes."
        ) from error


def _category_order(t: Any) -> NDArray[Any] | None:
    """The categories of a pandas categorical, which may be the only column of a frame."""
    dtype = next(iter(t.dtypes)) if hasattr(t, "columns") else getattr(t, "dtype", None)
    return np.array(dtype.categories) if hasattr(dtype, "ordered") else None  # type: ignore[union-attr]


def _as_classes(classes: Any) -> NDArray[Any]:
    chosen = _as_labels(classes, "classes").copy()
    if chosen.ndim != 1 or len(chosen) < 2:
        raise ValueError(f"classes must be a list of two or more labels, not {classes!r}.")
    _refuse_missing(chosen, "classes", None)
    if len(set(chosen.tolist())) < len(chosen):
        raise ValueError(f"classes repeats a label: {chosen.tolist()}. List each class once.")
    return chosen
