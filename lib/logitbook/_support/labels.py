"""Class labels of any spelling, turned into the numbers 0 to K - 1."""

import numbers
import unicodedata
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logitbook._support import frames
from logitbook._support.checks import is_missing
from logitbook._support.messages import GIVE_A_PRIOR, warn

_FOR_COUNTS = "give each outcome a row of its own, with its count as sample_weight"
_SPELLINGS_OF_MISSING = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"}


def encode_labels(
    t: Any, classes: Any, n_rows: int, kept: NDArray[np.intp] | None
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The classes, and for each of the rows ``kept`` (None for all) its place among them."""
    labels = as_labels(t, "t")
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.shape != (n_rows,):
        advice = advice_on_columns(labels, "t") if labels.shape[:1] == (n_rows,) else ""
        raise ValueError(
            f"t must have one label for each of the {n_rows} rows of design, but its shape is "
            f"{labels.shape}.{advice}"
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
            f"classes=[0, 1]. Then {GIVE_A_PRIOR}."
        )
    elif (order := frames.category_order(t)) is not None:
        place = {label: k for k, label in enumerate(found.tolist())}
        chosen = found[[place[label] for label in _spelt_like(found, order) if label in place]]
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


def check_classes(
    found: NDArray[Any], n_rows: int, *, named: bool, if_over_two: str | None, if_measured: str
) -> None:
    """Refuse too many classes with that advice, and warn of doubtful ones unless they were named.

    ``if_over_two`` is None for a model that takes any number.
    """
    doubt = None if named else doubt_about(found, "t")
    if if_over_two and len(found) > 2:
        raise ValueError(
            f"This model is for two classes, but {'classes' if named else 't'} has {len(found)}, "
            f"starting with {found[:5].tolist()}. {doubt or if_over_two}"
        )
    if not named and len(found) > max(20, n_rows / 2):
        raise ValueError(
            f"t has {len(found):,} different values in {n_rows:,} rows, so it looks like a "
            f"measurement or an identifier. {doubt or if_measured}"
        )
    if doubt:
        warn(f"{doubt} As they stand, they are fitted as {len(found)} classes.")


def doubt_about(found: NDArray[Any], argument: str) -> str | None:
    """Why these distinct labels may not be so many classes, and the remedy."""
    if found.dtype.kind not in "fOUS":
        return None
    labels = found.tolist()
    if all(isinstance(x, numbers.Real | Decimal) and 0 <= float(x) <= 1 for x in labels) and any(
        x not in (0, 1) for x in labels
    ):
        return (
            f"{argument} has fractions such as {labels[:3]}, which look like proportions and not "
            f"labels. For proportions {_FOR_COUNTS}: n p for the successes, and n (1 - p) for the "
            "failures."
        )
    alike: dict[Any, list[Any]] = {}
    for label in labels:
        alike.setdefault(_appearance(label), []).append(label)
    if groups := [group for group in alike.values() if len(group) > 1]:
        return (
            f"{argument} has labels that look alike: {', '.join(map(repr, groups[:5]))}. If they "
            "are one class, spell them the same."
        )
    if gaps := [group[0] for look, group in alike.items() if look in _SPELLINGS_OF_MISSING]:
        return (
            f"{argument} has the labels {gaps}, which look like missing values. If they are, drop "
            "those rows from the features and the labels together."
        )
    return None


def advice_on_columns(targets: NDArray[Any], argument: str) -> str:
    """What to do with several columns of targets, where one of labels is wanted."""
    if targets.ndim != 2:
        return ""
    marks = targets == 1
    if not ((marks | (targets == 0)).all() and (marks.sum(axis=1) == 1).all()):
        return f" For counts or shares, such as (successes, failures), {_FOR_COUNTS}."
    if targets.shape[1] == 2:
        return (
            " Pass only the column that marks the positive class: of (successes, failures) the "
            "first, though argmax would choose the second."
        )
    return f" For one-of-K targets pass np.argmax({argument}, axis=1)."


def _appearance(label: Any) -> Any:
    """What is left of a label without its case, its spaces, and digits that rounding decides."""
    if isinstance(label, bytes):
        label = label.decode(errors="replace")
    if isinstance(label, float):
        return float(f"{label:.7g}") if abs(label) < 1e4 else label
    if not isinstance(label, str):
        return label
    shown = (c for c in unicodedata.normalize("NFKC", label) if c.isprintable() and c != " ")
    text = "".join(shown).casefold()
    whole, point, decimals = text.partition(".")
    return whole if whole.isdecimal() and point and not decimals.strip("0") else text


def as_labels(data: Any, argument: str) -> NDArray[Any]:
    """An array of any shape, in which each label keeps its type and each gap is None or NaN."""
    if hasattr(data, "toarray"):
        raise ValueError(f"{argument} is a sparse matrix. Give a list or an array of labels.")
    try:
        labels = frames.to_array(data)
    except ValueError as error:
        raise ValueError(f"{argument} is ragged. Give a flat list of labels.") from error
    if labels.dtype.kind in "US" and isinstance(data, list | tuple):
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
            f"{row if kept is None else kept[row]} (counting from 0). Drop that row from the "
            "features too, or label it."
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


def _spelt_like(found: NDArray[Any], categories: list[Any]) -> list[Any]:
    """Dates become NumPy's, and may then be listed as whole numbers."""
    return np.array(categories, found.dtype).tolist() if found.dtype.kind in "mM" else categories


def _as_classes(classes: Any) -> NDArray[Any]:
    chosen = as_labels(classes, "classes").copy()
    if chosen.ndim != 1 or len(chosen) < 2:
        raise ValueError(f"classes must be a list of two or more labels, not {classes!r}.")
    _refuse_missing(chosen, "classes", None)
    if len(set(chosen.tolist())) < len(chosen):
        raise ValueError(f"classes repeats a label: {chosen.tolist()}. List each class once.")
    return chosen
