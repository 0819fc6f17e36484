"""A network's wiring diagram."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from logitbook.figures.style import BLACK, BLUE, GREY, ORANGE
from logitbook.network import Architecture, Network
from logitbook.network.wiring import Link, Unit

_RADIUS = 11  # of a unit, in points, so that units stay round in a panel of any shape


def network_diagram(
    ax: Axes,
    net: Network | Architecture,
    *,
    names: Mapping[Unit, str] | None = None,
    biases: bool = False,
    highlight: Collection[Link] = (),
) -> None:
    """Draw units as circles and weights as lines, with the inputs on the left.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
    net : Network or Architecture
        A network's positive weights are solid and blue, its negative ones dashed and orange, and
        larger ones thicker. An architecture has no weights, and is drawn with grey arrows.
    names : mapping from (layer, index) to str, optional
        What to write in each unit. Index −1 is the constant that feeds the next layer's biases.
    biases : bool
        Whether to draw those constants, as shaded units above the layers.
    highlight : collection of (source, target)
        Connections to draw in heavy black.

    Examples
    --------
    >>> from logitbook.figures import figure
    >>> fig, ax = figure()
    >>> network_diagram(ax, Architecture((2, 3, 1)))
    >>> len(ax.patches)  # 2 × 3 + 3 × 1 arrows
    9
    """
    architecture = net.architecture if isinstance(net, Network) else net
    if absent := set(highlight) - set(architecture.connections):
        raise ValueError(f"highlight has {absent.pop()}, which is not a connection of {net!r}.")
    places = {
        (layer, index): (layer, (size - 1) / 2 - index)
        for layer, size in enumerate(architecture.sizes)
        for index in range(size)
    }
    top = (max(architecture.sizes) - 1) / 2
    for number, (source, target) in enumerate(architecture.connections):
        if source is None and not biases:
            continue
        start = source or (target[0] - 1, -1)
        places.setdefault(start, (start[0], top + 1))
        look = _look(net.weights[number] if isinstance(net, Network) else None)
        if (source, target) in highlight:
            look |= {"color": BLACK, "linewidth": 2.0}
        _arrow(ax, places[start], places[target], look)
    if unknown := set(names or {}) - set(places):
        raise ValueError(f"names has {unknown.pop()}, which is not a unit of the diagram.")
    for unit, place in places.items():
        fill = "#DDDDDD" if unit[1] < 0 else "white"
        ax.plot(*place, "o", ms=2 * _RADIUS, mfc=fill, mec=BLACK, zorder=3, clip_on=False)
        if names and unit in names:
            ax.text(*place, names[unit], ha="center", va="center_baseline", zorder=4)
    ax.set_xlim(-0.3, len(architecture.sizes) - 0.7)
    ax.set_ylim(-top - 0.5, max(height for _, height in places.values()) + 0.5)
    ax.set_axis_off()


def _look(weight: float | None) -> dict[str, Any]:
    if weight is None:
        return {"color": GREY, "linewidth": 1.0, "arrowstyle": "-|>"}
    width = 0.5 + 2.5 * np.tanh(abs(weight) / 3)  # bounded, so that one huge weight hides nothing
    colour, dashes = (ORANGE, (0, (2.5, 1.5))) if weight < 0 else (BLUE, "solid")
    return {"color": colour, "linewidth": width, "linestyle": dashes, "arrowstyle": "-"}


def _arrow(
    ax: Axes, start: tuple[float, float], end: tuple[float, float], look: dict[str, Any]
) -> None:
    # A skip connection bows outwards, to pass the layers in between.
    bend = 0.0 if end[0] - start[0] == 1 else -0.5 if start[1] + end[1] >= 0 else 0.5
    arrow = FancyArrowPatch(
        start,
        end,
        connectionstyle=f"arc3,rad={bend}",
        mutation_scale=9,
        shrinkA=_RADIUS,
        shrinkB=_RADIUS + 1,
        clip_on=False,
        **look,
    )
    ax.add_patch(arrow)
