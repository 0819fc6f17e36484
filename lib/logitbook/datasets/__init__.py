"""Two small real data sets that load offline, and seeded generators of artificial ones."""

from logitbook.datasets.generators import (
    make_blobs,
    make_curve,
    make_linear,
    make_moons,
    make_polynomial,
)
from logitbook.datasets.real import load_anes96, load_penguins
from logitbook.datasets.table import Table

__all__ = [
    "Table",
    "load_anes96",
    "load_penguins",
    "make_blobs",
    "make_curve",
    "make_linear",
    "make_moons",
    "make_polynomial",
]
