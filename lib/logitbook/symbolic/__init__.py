"""Derivations that SymPy checks line by line, and their comparison with numbers."""

from .compare import agree, as_function, confirm
from .derivation import Derivation
from .errors import DerivationError
from .indexing import indices, product, total
from .names import define
from .statements import show_definitions, show_result
from .vectors import Det, Dot, Identity, PositiveDefinite, Vector

__all__ = [
    "Derivation",
    "DerivationError",
    "Det",
    "Dot",
    "Identity",
    "PositiveDefinite",
    "Vector",
    "agree",
    "as_function",
    "confirm",
    "define",
    "indices",
    "product",
    "show_definitions",
    "show_result",
    "total",
]
