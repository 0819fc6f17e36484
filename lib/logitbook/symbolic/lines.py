"""What a derivation remembers about each of its lines."""

from typing import NamedTuple

import sympy as sp


class Line(NamedTuple):
    relation: str  # to the line before: "=", "~", ">=" or "<="
    expression: sp.Expr
    reason: str
    proved: bool = True
    numeric: bool = True
    order: str = ""  # of an approximation's error, where that was proved
    inherited: frozenset[str] = frozenset()  # the marks of the derivations that it was given

    @property
    def assumed(self) -> bool:
        return self.relation == "=" and not self.proved

    @property
    def marks(self) -> frozenset[str]:
        own = {"assumed"} if self.assumed else {"approximate"} if self.relation == "~" else set()
        return self.inherited | own
