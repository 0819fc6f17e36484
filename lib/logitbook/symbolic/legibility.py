"""Make sure that what the reader sees is what was proved."""

from collections.abc import Iterable

import sympy as sp
from sympy.core.function import AppliedUndef

from .errors import DerivationError
from .indexing import Index
from .latex import latex
from .names import Named, parts
from .vectors import Identity, PositiveDefinite, is_scalar

SIGNS = {"positive": "> 0", "negative": "< 0", "nonnegative": r"\ge 0", "nonpositive": r"\le 0"}
KINDS = ("even", "odd", "prime", "integer", "rational", "irrational", "imaginary", "zero")


def as_line(value: object) -> sp.Expr:
    """`value` as an exact, scalar expression."""
    line = sp.Float(value) if isinstance(value, float) else value
    line = sp.Integer(line) if isinstance(line, int) else line
    if not isinstance(line, sp.Expr) or line.is_Matrix or not is_scalar(line):
        raise DerivationError(f"A line must be a scalar SymPy expression, not {value!r}.")
    for node in parts(line):
        if node.is_Float:
            raise DerivationError(
                f"The float {float(node)} is not exact. Write sympy.Rational(1, 2), not 0.5 or 1/2."
            )
        # SymPy takes ∂f/∂x and ∂f/∂y at (0, 0) for one and the same expression.
        if isinstance(node, sp.Subs) and sp.has_dups(node.point) and node.has(sp.Derivative):
            raise DerivationError(
                f"SymPy confuses derivatives at the point {node.point}, which repeats a value. "
                "Give each coordinate a symbol of its own."
            )
    return line


def refuse_lookalikes(lines: Iterable[sp.Basic]) -> None:
    """Raise if two different things would be printed the same."""
    seen: dict[object, object] = {}
    for line in lines:
        hidden = (symbol for symbol in line.free_symbols if isinstance(symbol, sp.Symbol))
        arrays = {node.label for node in parts(line) if isinstance(node, sp.IndexedBase)}
        for node in (*_visible(line), *(symbol for symbol in hidden if symbol not in arrays)):
            for look, meaning in _looks(node):
                if seen.setdefault(look, meaning) != meaning:
                    raise DerivationError(
                        f"Two different things would both be printed as {latex(node)}. Use one of "
                        "them throughout (were they declared differently?), or rename one."
                    )


def _visible(node: sp.Basic) -> Iterable[sp.Basic]:
    yield node
    arguments = node.indices if isinstance(node, sp.Indexed) else node.args
    for argument in arguments[:3] if isinstance(node, sp.Limit) else arguments:
        yield from _visible(argument)


def _looks(node: sp.Basic) -> list[tuple[object, object]]:
    if not isinstance(node, sp.Symbol | sp.Indexed | Named | AppliedUndef):
        return []
    printed = latex(node).translate(str.maketrans("", "", "{} "))
    if isinstance(node, sp.Symbol) or not node.args:
        return [(printed, node)]
    # y_k and y_j must be the same y, although they are printed differently.
    head, bracket, _ = printed.partition("(")
    family = node.base if isinstance(node, sp.Indexed) else node.func
    if isinstance(node, sp.Indexed):
        return [(printed, family), ((latex(node.base.label), node.rank, False), family)]
    label = node.label if isinstance(node, Named) else head
    return [(printed, family), ((label, len(node.args), bool(bracket)), family)]


def conditions(lines: Iterable[sp.Basic]) -> list[str]:
    """What was declared about the free symbols beyond being real, in LaTeX."""
    found: set[str] = set()
    for line in lines:
        nodes = list(parts(line))
        sizes = {s for node in nodes if isinstance(node, Index) for s in node.upper.free_symbols}
        sizes |= {s for node in nodes for s in getattr(node, "size", sp.S.One).free_symbols}
        arrays = {node.base.label: node for node in nodes if isinstance(node, sp.Indexed)}
        functions = {node.func: node for node in nodes if isinstance(node, AppliedUndef)}
        for symbol in line.free_symbols - sizes:
            if isinstance(symbol, sp.Symbol) and not isinstance(symbol, Index | Identity):
                found.update(_declared(symbol, latex(arrays.get(symbol, symbol))))
        for node in functions.values():
            name = latex(sp.Symbol(node.func.__name__))
            found.update(_declared(node, name))
    return sorted(found)


def _declared(thing: sp.Expr, name: str) -> Iterable[str]:
    if isinstance(thing, PositiveDefinite):
        yield rf"{name} \text{{ positive definite}}"
    kinds = [kind for kind in KINDS if getattr(thing, f"is_{kind}")]
    if kinds[:1] == ["integer"] and thing.is_nonnegative:
        yield rf"{name} = {'1, 2' if thing.is_positive else '0, 1'}, \dots"
        return
    signs = [text for sign, text in SIGNS.items() if getattr(thing, f"is_{sign}")]
    if signs or thing.is_nonzero:
        yield f"{name} {signs[0]}" if signs else rf"{name} \ne 0"
    if kinds:
        yield rf"{name} \text{{ {kinds[0]}}}"
