"""A derivative by a defined name, such as ∂E/∂a_j where a_j is a sum of weights times inputs."""

import sympy as sp

from .._show.latex import latex
from .._terms.arrays import as_array
from .._terms.indexing import Index, free_indices
from .._terms.names import Named, define, parts
from ..errors import DerivationError


def by_a_name(body: sp.Expr, name: Named, nudge: sp.Symbol) -> sp.Expr:
    """The rate at which the body changes as a little is added to that name alone."""
    free = free_indices(body)
    holes = [Index(f"#{n}", *i.span) for n, i in enumerate([*free, *name.parameters], start=1)]
    own = holes[len(free) :]
    general = body.xreplace(dict(zip(free, holes, strict=False)))

    def nudged(node: sp.Basic) -> sp.Basic:
        if isinstance(node, type(name)):
            pairs = zip(node.args, own, strict=True)
            return node + sp.Mul(nudge, *(sp.KroneckerDelta(*pair) for pair in pairs))
        if not any(isinstance(part, type(name)) for part in parts(node)):
            return node
        if isinstance(node, Named) and any(isinstance(p, type(name)) for p in parts(node.body)):
            return nudged(node.meaning)
        return node.func(*map(nudged, node.args))

    if (changed := nudged(general)) == general:
        raise DerivationError(
            "This is not written in terms of that name, so it cannot vary with it."
        )
    slope = as_array(sp.Subs(sp.Derivative(changed, nudge), nudge, 0))
    top = latex(general) if isinstance(body, Named) else rf"\left[{latex(general)}\right]"
    label = rf"\frac{{\partial {top}}}{{\partial {latex(name.func(*own))}}}"
    named = define(label, slope, *holes)
    return named(*free, *name.args) if holes else named
