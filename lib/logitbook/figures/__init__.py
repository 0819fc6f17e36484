"""The book's figures and tables: one style, captions, sliders and a few shared plots."""

from logitbook.figures.display import show, slider
from logitbook.figures.networks import network_diagram
from logitbook.figures.plots import covariance_ellipse, grid, probability_regions, scatter_classes
from logitbook.figures.style import BLACK, BLUE, GREEN, GREY, ORANGE, PALETTE, PURPLE, RED, figure
from logitbook.figures.tables import table

__all__ = [
    "BLACK",
    "BLUE",
    "GREEN",
    "GREY",
    "ORANGE",
    "PALETTE",
    "PURPLE",
    "RED",
    "covariance_ellipse",
    "figure",
    "grid",
    "network_diagram",
    "probability_regions",
    "scatter_classes",
    "show",
    "slider",
    "table",
]
