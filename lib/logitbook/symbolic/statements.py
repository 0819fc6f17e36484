"""Show definitions and numbered results, from the very objects that the proofs use."""

import pkgutil
import sys
from collections.abc import Callable, Sequence
from typing import Any

from ._show import display
from ._show.latex import latex
from ._terms.names import Definition, Named
from .derivation import Derivation, chain_of
from .errors import DerivationError


def _formula(item: object) -> str:
    if isinstance(item, Derivation):
        chain = chain_of(item)
        sign = r"\equiv" if chain.only_defines else display.RELATIONS[chain.relation]
        return f"{latex(chain.start, [chain.last])} {sign} {latex(chain.last, [chain.start])}"
    if isinstance(item, Definition):
        item = item.kind(*item.kind.parameters)
    if not isinstance(item, Named) or item.args != item.parameters:
        raise DerivationError(f"Expected a derivation, or a name as define() gave it, not {item}.")
    return rf"{latex(item)} \equiv {latex(item.body, [item])}"


def show_definitions(*names: Any) -> None:
    """Display what each name stands for.

    Examples
    --------
    >>> import sympy as sp
    >>> from logitbook.symbolic import define
    >>> show_definitions(define("c", 1 + sp.Symbol("v")))
    c \\equiv 1 + v
    """
    display.publish(display.definitions([_formula(name) for name in names]))


def show_result(
    number: int,
    title: str,
    *sources: Any,
    statement: str,
    conditions: str = "",
    library: Sequence[Callable | str] = (),
    prml: str = "",
) -> None:
    """Display a numbered result. The book's formula sheet is collected from these.

    Parameters
    ----------
    number, title
    *sources : Derivation or name
        Each is shown as one formula: a derivation by its two ends, with its conditions and marks.
    statement : str
        The result in words, or in vector form. Takes ``$`` maths.
    conditions : str
        Any that the derivations do not carry, worded to follow "Holds".
    library : list of functions, or of dotted names
        Where the library computes it.
    prml : str
        The section of Bishop's *Pattern Recognition and Machine Learning*.
    """
    chains = [chain_of(source) for source in sources if isinstance(source, Derivation)]
    carried = display.provided(chains, ends_only=True)
    about = {
        "kind": "result",
        "number": number,
        "title": title,
        "formulas": [_formula(source) for source in sources],
        "statement": statement,
        "conditions": ", ".join(filter(None, (carried, conditions))),
        "library": [_public_name(function) for function in library],
        "prml": prml,
        "marks": sorted({mark for chain in chains for mark in chain.marks}),
    }
    display.publish(display.result(about))


def _public_name(function: Callable | str) -> str:
    """The shortest dotted name by which the function, or the method, is imported."""
    if isinstance(function, str):
        pkgutil.resolve_name(function)  # raises if there is no such thing
        return function
    path, owner = function.__module__.split("."), function.__qualname__.partition(".")[0]
    modules = (".".join(path[:depth]) for depth in range(1, len(path) + 1))
    exporting = (m for m in modules if owner in getattr(sys.modules[m], "__all__", ()))
    return f"{next(exporting, function.__module__)}.{function.__qualname__}"
