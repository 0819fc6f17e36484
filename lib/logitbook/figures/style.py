"""One look for every plot."""

from typing import Any

import matplotlib.pyplot as plt
from cycler import cycler
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
BLACK = "#222222"
GREY = "#8A8A8A"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK)

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#555555",
    "axes.facecolor": "white",
    "axes.titlesize": 10.5,
    "axes.labelsize": 10.5,
    "figure.facecolor": "white",
    "figure.titlesize": 11,
    "font.size": 10,
    "image.cmap": "cividis",
    "legend.fontsize": 9.5,
    "legend.edgecolor": "none",
    "legend.framealpha": 0.75,
    "legend.handlelength": 1.6,
    "legend.labelspacing": 0.35,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "mathtext.fontset": "dejavusans",
    "xtick.labelsize": 9.5,
    "ytick.labelsize": 9.5,
}


def figure(
    columns: int = 1, rows: int = 1, *, height: float | None = None, **options: Any
) -> tuple[Figure, Any]:
    """Start a figure in the book's style, as wide as the page allows.

    The style stays in force for later plots, since Matplotlib reads it as each line is drawn.

    Parameters
    ----------
    columns, rows : int
        The grid of panels. Up to three columns can be read on a phone.
    height : float, optional
        Of the whole figure, in inches.
    **options
        For `matplotlib.pyplot.subplots`, such as ``sharey`` or ``width_ratios``.

    Returns
    -------
    fig, axes
        As `matplotlib.pyplot.subplots` returns them.

    Examples
    --------
    >>> fig, (left, right) = figure(columns=2)
    >>> len(fig.axes)
    2
    """
    plt.rcParams.update(STYLE)
    width = 5.6 if columns == 1 else 7.0
    if height is None:
        panel = {1: 3.4, 2: 3.0}.get(columns, 2.5)
        height = panel if rows == 1 else 0.8 * panel * rows
    options = {"figsize": (width, height), "layout": "constrained", **options}
    return plt.subplots(rows, columns, **options)
