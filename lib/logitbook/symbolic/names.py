"""Named definitions: the page shows the name, and the proof sees what it stands for."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import sympy as sp

from .errors import DerivationError
from .indexing import free_indices
from .vectors import is_scalar


class Named(sp.Expr):
    """One use of a definition. Each definition is a subclass, and `args` are its arguments."""

    label: ClassVar[str]
    parameters: ClassVar[tuple[sp.Symbol, ...]]
    body: ClassVar[sp.Expr]
    is_number = False

    @property
    def free_symbols(self) -> set[sp.Basic]:
        # What the name hides counts too, or SymPy would take its derivative to be zero.
        hidden = {s for s in self.body.free_symbols if not s.has(*self.parameters)}
        return hidden.union(*(argument.free_symbols for argument in self.args))

    def _sympystr(self, printer: Any) -> str:
        arguments = ", ".join(printer.doprint(argument) for argument in self.args)
        return f"{self.label}({arguments})" if arguments else self.label

    def _latex(self, printer: Any) -> str:
        from .latex import latex

        return latex(self)


@dataclass(frozen=True)
class Definition:
    """A name that still awaits its arguments: write `y[k]` or `sigma(a)`."""

    kind: type[Named]

    def __call__(self, *arguments: sp.Expr | int) -> Named:
        if len(arguments) != len(self.kind.parameters):
            raise DerivationError(
                f"{self.kind.label} takes the arguments {self.kind.parameters}, "
                f"but was given {arguments}."
            )
        return self.kind(*(sp.sympify(argument, strict=True) for argument in arguments))

    def __getitem__(self, arguments: Any) -> Named:
        return self(*arguments) if isinstance(arguments, tuple) else self(arguments)


def define(label: str, body: sp.Expr, *parameters: sp.Symbol) -> Any:
    r"""Give an expression a name.

    Parameters
    ----------
    label : str
        The name, in LaTeX. Indices are added as subscripts and other arguments in brackets,
        unless the label places them itself, as ``r"\mathcal{N}(#1 \mid #2, #3)"`` does.
    body : Expr
        What the name stands for. It may use other names, and symbols that are not parameters.
    *parameters : Symbol
        The symbols and indices that each use of the name replaces.

    Returns
    -------
    name
        An expression if it has no parameters, and otherwise something to index or call.

    Examples
    --------
    >>> import sympy as sp
    >>> a = sp.Symbol("a", real=True)
    >>> sigma = define(r"\sigma", 1 / (1 + sp.exp(-a)), a)
    >>> sigma(2 * a)
    \sigma(2*a)
    """
    body = sp.sympify(body, strict=True)
    if not all(isinstance(p, sp.Symbol) for p in parameters) or sp.has_dups(parameters):
        raise DerivationError(f"The parameters of {label} must be different symbols: {parameters}.")
    hidden = [index for index in free_indices(body) if index not in parameters]
    if hidden:
        raise DerivationError(
            f"{label} would hide the index {hidden[0]}. Sum over it, or list it as a parameter."
        )
    attributes = {"label": label, "parameters": parameters, "body": body}
    kind = type("Named", (Named,), {**attributes, "is_commutative": is_scalar(body)})
    return Definition(kind) if parameters else kind()


def parts(expression: sp.Basic) -> Iterator[sp.Basic]:
    """Every subexpression, those inside definitions included."""
    seen: set[type] = set()
    pending = [expression]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, sp.IndexedBase):
            pending.extend(node.args)
        if isinstance(node, Named) and type(node) not in seen:
            seen.add(type(node))
            pending.append(node.body)


def varied_in(expression: sp.Basic) -> set[sp.Basic]:
    """The symbols and arrays that something in the expression sums, integrates or varies."""
    varied = set()
    for node in parts(expression):
        if isinstance(node, sp.Sum | sp.Product | sp.Integral | sp.Subs):
            varied.update(node.variables)
        elif isinstance(node, sp.Derivative):
            varied.update(v.base.label if v.is_Indexed else v for v, _ in node.variable_count)
        elif isinstance(node, sp.Limit):
            varied.add(node.args[1])
    return varied


def contains(expression: sp.Basic, *kinds: type) -> bool:
    return any(isinstance(node, kinds) for node in parts(expression))
