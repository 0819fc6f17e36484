"""Take a special case of a proved identity."""

import sympy as sp

from .errors import DerivationError
from .indexing import Index
from .names import Named, parts, varied_in
from .normal import Normaliser
from .unfolding import unfold


def require_conditions(symbol: sp.Symbol, value: sp.Expr) -> None:
    """Raise unless `value` is known to be all that `symbol` was declared to be."""
    if not isinstance(symbol, sp.Symbol) or isinstance(symbol, Index) or not symbol.is_commutative:
        raise DerivationError(f"Only a plain symbol can be given a value, not {symbol}.")
    plain = Normaliser(integrate=False)(unfold(value))
    forms = (plain, sp.factor(plain))
    for quality, holds in sorted(symbol._assumptions_orig.items()):
        if not any(getattr(form, f"is_{quality}") == holds for form in forms):
            raise DerivationError(
                f"The result needs {symbol} to be {'' if holds else 'not '}{quality}, "
                f"and {value} is not known to be."
            )


def put_in(line: sp.Expr, values: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    """`line` with the values in it: in place where that is safe, and otherwise as `line|x=...`."""
    bound = varied_in(line)
    names = (node for node in parts(line) if isinstance(node, Named))
    hidden = {s for name in names for s in name.body.free_symbols - set(name.parameters)}
    arriving = sp.Tuple(*values.values()).free_symbols
    if (bound | hidden) & set(values) or bound & arriving:
        return sp.Subs(line, tuple(values), tuple(values.values()))
    with sp.evaluate(False):
        return line.xreplace(values)
