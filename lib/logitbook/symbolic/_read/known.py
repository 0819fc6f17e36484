"""The caller's own symbols and definitions, which are known by how they are printed."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol, runtime_checkable

import sympy as sp
from sympy.core.function import AppliedUndef, UndefinedFunction

from .._show.latex import latex
from .._show.letters import bold
from .._terms.arrays import is_scalar
from .._terms.indexing import Index
from .._terms.names import Definition, Named, parts
from ..errors import DerivationError

Names = Mapping[str, Any] | Iterable[Any]


@runtime_checkable
class Derived(Protocol):
    """A derivation, as far as this room needs to know one."""

    start: sp.Expr
    steps: tuple[sp.Expr, ...]
    premises: tuple[sp.Basic, ...]


MEANINGFUL = (sp.Basic, Definition, UndefinedFunction, Derived)


def listed(names: Names) -> list[Any]:
    """A mapping may be a whole namespace, so whatever is not mathematics is passed over."""
    if isinstance(names, Mapping):
        things = [thing for word, thing in names.items() if word[:1] != "_"]
        return [thing for thing in things if _is_mathematics(thing)]
    plural = isinstance(names, Iterable) and not isinstance(names, (str, *MEANINGFUL))
    things = list(names) if plural else [names]
    for thing in things:
        if not isinstance(thing, MEANINGFUL):
            raise DerivationError(
                f"names= takes symbols, definitions and derivations, not {thing!r}."
            )
    return things


def _is_mathematics(thing: object) -> bool:
    """The class Derivation has a derivation's attributes too, and is not one."""
    is_class = isinstance(thing, type) and not isinstance(thing, UndefinedFunction)
    return not is_class and isinstance(thing, MEANINGFUL)


def atoms(things: list[Any]) -> Iterator[Any]:
    """Every name in them. Those that were passed come last, and so hide their lookalikes."""
    for thing in things:
        inside = (
            [thing.kind.body, *thing.kind.parameters] if isinstance(thing, Definition) else [thing]
        )
        if isinstance(thing, Derived):
            inside = [*thing.premises, thing.start, *thing.steps]
        for line in (line for line in inside if isinstance(line, sp.Basic)):
            # A name's own parameter is met after the name, and must not hide a symbol outside it.
            for node in sorted(parts(line), key=lambda node: (node is not sp.I, line.has(node))):
                yield from _atom(node)
    for thing in things:
        yield from [thing] if isinstance(thing, Definition | UndefinedFunction) else _atom(thing)


def _atom(node: Any) -> Iterator[Any]:
    if isinstance(node, Named):
        yield Definition(type(node)) if node.args else node
    elif isinstance(node, AppliedUndef):
        yield node.func
    elif isinstance(node, sp.Indexed | sp.IndexedBase | sp.MatrixSymbol) or node is sp.I:
        yield node
    elif isinstance(node, sp.Symbol) and not isinstance(node, sp.Dummy):
        yield from (*node.upper.free_symbols, node) if isinstance(node, Index) else (node,)


def label(thing: Any) -> str:
    """How it is printed, without its indices and arguments."""
    if isinstance(thing, Definition):
        kind = thing.kind
        return kind.label if is_scalar(kind.body) or "#" in kind.label else bold(kind.label)
    if isinstance(thing, UndefinedFunction):
        return latex(sp.Symbol(thing.__name__))
    if isinstance(thing, sp.Indexed | sp.IndexedBase):
        return latex(getattr(thing, "base", thing).label)
    return latex(thing)


def slots(definition: Definition) -> list[sp.Basic]:
    """Its parameters in the order in which they are written."""
    parameters = definition.kind.parameters
    if "#" in definition.kind.label:
        return list(parameters)
    return sorted(parameters, key=lambda parameter: not isinstance(parameter, Index))
