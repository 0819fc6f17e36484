"""Give one name to integrals, sums and limits that were left undone and are equal."""

import sympy as sp

from .._terms.arrays import Vector
from .atoms import Held, HeldIntegral, HeldProduct, HeldSum, height, outermost
from .signs import Known
from .sums import standard
from .zero import is_zero


def held_as(node: Held, earlier: list[Held], known: Known) -> tuple[sp.Expr, sp.Expr]:
    """The node as a multiple of an earlier one. If it is new, it is added to them."""
    body, old, *where = node.args
    if body == 0 and not isinstance(node, HeldProduct):
        return body, sp.S.One
    scale, name = sp.S.One, f"@{height(body, Held)}"
    if isinstance(node, HeldIntegral | HeldSum):
        moving, still = sp.sift(
            sp.Mul.make_args(body), lambda f: old in f.free_symbols, binary=True
        )
        scale, body = sp.Mul(*still), sp.Mul(*moving)
    if isinstance(old, sp.MatrixSymbol):
        x = Vector(name, old.rows)
    else:
        x = sp.Symbol(
            name, **(along(*where) if isinstance(node, HeldIntegral) else old.assumptions0)
        )
    if old in body.xreplace({old: x}).free_symbols:
        x = old  # it is the length of a sum inside, which cannot be renamed
    new = node.func(standard(body.xreplace({old: x})), x, *where)
    if new in earlier:
        return scale, new
    for held in earlier:
        if held.func == new.func and held.where == new.where and _alike(held.bound[0], x):
            ratio = _constant_ratio(new.body, held.at(x), x, known)
            if ratio == 1 or (ratio is not None and isinstance(node, HeldIntegral)):
                return scale * ratio, held
    earlier.append(new)
    return scale, new


def along(lower: sp.Expr, upper: sp.Expr) -> dict[str, bool]:
    """What its range says about the sign of a variable of integration."""
    return {
        "positive"
        if lower.is_extended_nonnegative and upper.is_extended_nonnegative
        else "real": True
    }


def _alike(one: sp.Expr, other: sp.Expr) -> bool:
    renamed = one.name.startswith("@") and other.name.startswith("@")
    return renamed and one.args[1:] == other.args[1:] and one.assumptions0 == other.assumptions0


def _constant_ratio(top: sp.Expr, bottom: sp.Expr, x: sp.Expr, known: Known) -> sp.Expr | None:
    """top/bottom, if it is proved not to depend on x."""
    if is_zero(top - bottom, Known(), thorough=False):
        return sp.S.One
    ratio = sp.powsimp(top / bottom) if isinstance(x, sp.Symbol) else top / bottom
    if isinstance(x, sp.Symbol):
        guesses = [ratio.xreplace({x: sp.Integer(at)}) for at in (0, 1)]
    else:
        guesses = [ratio.xreplace({t: sp.S.Zero for t in outermost(ratio) if x in t.free_symbols})]
    for guess in guesses:
        if guess.has(sp.nan, sp.zoo, sp.DiracDelta) or not known.nonzero(guess.as_numer_denom()[1]):
            continue
        if is_zero(top - guess * bottom, Known(), thorough=False):
            return guess
    return None
