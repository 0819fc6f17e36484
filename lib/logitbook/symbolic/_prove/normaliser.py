"""Carry out the calculus in a line, using the facts that a step was given."""

from dataclasses import dataclass, field
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from .._terms.arrays import differentiations
from .._terms.indexing import Index, free_indices
from .._terms.lines import sides
from . import factors, gaussians, integrals, inverses, limits, premises, sums
from .atoms import (
    Cell,
    Determinant,
    Held,
    HeldIntegral,
    HeldLimit,
    HeldProduct,
    HeldSlope,
    HeldSum,
    InverseEntry,
    Opaque,
    Table,
    Total,
    Unsure,
    declared,
    height,
    outermost,
    unknown,
)
from .chains import as_sum
from .convergence import series_converges
from .derivatives import owner, slope
from .entries import Slope, Substituted
from .held import along, held_as
from .premises import Rule, Symbols
from .signs import Known
from .tables import Tables, of_plain_matrix
from .words import Sum
from .zero import is_zero

NO_INTEGRALS, SCALAR_INTEGRALS, GAUSSIAN_LEMMA = range(3)
MOST_TERMS = 200  # of a sum that is written out


class Scope(NamedTuple):
    """Where in a line we are: what moves there, and what is still known."""

    varied: Symbols
    known: Known

    def moving(self, variable: sp.Basic, known: Known) -> "Scope":
        return Scope(self.varied | {variable}, known)


@dataclass
class Normaliser:
    """Turns lines, written out as entries, into plain algebra in which equal things look alike."""

    effort: int = NO_INTEGRALS
    write_out: bool = True  # sums and matrices whose size is a number
    known: Known = field(default_factory=Known)
    held: list[Held] = field(default_factory=list)
    unfinished: bool = False  # whether more effort might do a sum or a product
    hints: list[str] = field(default_factory=list)
    doubtful: list[sp.Expr] = field(default_factory=list)  # what it could not divide by
    _rules: list[Rule] = field(default_factory=list)
    _relations: list[tuple[Sum, Symbols]] = field(default_factory=list)
    _tables: Tables = field(default_factory=Tables)
    _done: dict[tuple, sp.Expr] = field(default_factory=dict)

    def learn(self, left: sp.Expr, right: sp.Expr, fixed: Symbols) -> None:
        """Use left = right from now on."""
        effort, self.effort = self.effort, NO_INTEGRALS
        # An identity must not be simplified by a premise, or it would hold at one point only.
        earlier = Symbols().union(*(rule.fixed for rule in self._rules))
        scope = self.scope(Symbols() if fixed else earlier)
        fixed = fixed | earlier if fixed else fixed
        left, right = self(left, scope), self(right, scope)
        self.effort = effort
        self._done.clear()
        over = free_indices(left - right)
        if rule := premises.solved(left, right, fixed, scope.known):
            self._rules.append(rule)
        # A rule for an entry applies everywhere. A product must be found inside longer ones.
        product = (left - right).has(Total) and (rule is None or isinstance(rule.atom, Total))
        if product and len(over) in (1, 2) and (matrix := as_sum(left - right, *over)):
            self._relations.append((matrix, fixed))

    def scope(self, varied: Symbols = frozenset()) -> Scope:
        return Scope(varied, self.known.without(varied))

    def __call__(self, expression: sp.Basic, scope: Scope | None = None) -> sp.Expr:
        key = expression, scope or self.scope()
        if key not in self._done:
            self._done[key] = self._normalise(*key)
        return self._done[key]

    def with_matrices(self, expression: sp.Expr, scope: Scope | None = None) -> sp.Expr:
        """The normal form, with inverses cancelled and determinants taken apart too."""
        scope = scope or self.scope()
        usable = [matrix for matrix, fixed in self._relations if not fixed & scope.varied]
        expression = self(expression, scope)
        inverted = inverses.tables(expression, InverseEntry)
        for spelling, table in self._tables.spellings.items():
            if table in inverted and (matrix := as_sum(spelling.body, *spelling.bound)):
                usable += inverses.defining(table, matrix)
        return inverses.simplified(
            expression, usable, lambda e: self(e, scope), scope.known, self.doubtful
        )

    def _normalise(self, node: sp.Basic, scope: Scope) -> sp.Expr:
        if isinstance(node, sp.Symbol):
            return self._given(node, scope)
        if not node.args or isinstance(node, sp.MatrixSymbol | sp.IndexedBase):
            return node
        if isinstance(node, Total):
            return self._add_up(node.body, node.bound, scope)
        if isinstance(node, Table):
            body, over = sums.opened(node.body, node.bound)
            return self._tables.named(self(body, scope), over)
        if isinstance(node, sp.Sum | sp.Product | sp.Integral):
            *inner, (variable, lower, upper) = node.limits
            body = node.func(node.function, *inner) if inner else node.function
            kind = {sp.Sum: HeldSum, sp.Product: HeldProduct, sp.Integral: HeldIntegral}[node.func]
            return self._operate(kind(body, variable, lower, upper), scope)
        if isinstance(node, sp.Limit):
            return self._operate(HeldLimit(*node.args[:3], sp.Tuple(*sides(node))), scope)
        if isinstance(node, Held):
            return self._operate(node, scope)
        if isinstance(node, sp.Derivative):
            *inner, variable = differentiations(node)
            return self(
                Slope(sp.Derivative(node.expr, *inner) if inner else node.expr, variable), scope
            )
        if isinstance(node, Slope):
            body, variable = node.args
            moving = owner(variable)
            inside = scope.moving(moving, scope.known.without([moving], keep_open=True))
            return self(slope(self(body, inside), variable), scope)
        if isinstance(node, sp.Subs):
            return self(Substituted(node.expr, *node.variables, *node.point), scope)
        if isinstance(node, Substituted):
            return self._substituted(node, scope)
        if isinstance(node, Unsure):
            condition = self(node.args[0], scope)
            sure = scope.known.nonzero(condition) or (
                condition.has(Determinant)
                and scope.known.nonzero(self.with_matrices(condition, scope))
            )
            if not sure and condition != 0:
                self.hints.append(
                    "A derivative may not exist at a corner, a jump or a singular matrix. "
                    "Rule that out with given=."
                )
            return self(node.args[1], scope) if sure else node
        return self._function(node, [self(argument, scope) for argument in node.args], scope)

    def _function(self, node: sp.Expr, arguments: list[sp.Expr], scope: Scope) -> sp.Expr:
        if isinstance(node, sp.log):
            return factors.logarithm(arguments[0], scope.known)
        if isinstance(node, sp.atanh):
            return self((sp.log(1 + arguments[0]) - sp.log(1 - arguments[0])) / 2, scope)
        if node.is_Pow and not node.exp.is_Integer:
            return factors.raised(arguments[0], arguments[1], scope.known)
        if isinstance(node, AppliedUndef):
            sign = next(iter(declared(node)), "commutative")
            return self._given(unknown(node.func, (0,) * len(arguments), sign)(*arguments), scope)
        if (
            isinstance(node, InverseEntry | Determinant)
            and (value := of_plain_matrix(node.func(*arguments), self.write_out)) is not None
        ):
            return self(value, scope)
        rebuilt = node.func(*arguments)
        return self._given(rebuilt, scope) if isinstance(rebuilt, Opaque | sp.Indexed) else rebuilt

    def _given(self, atom: sp.Expr, scope: Scope) -> sp.Expr:
        for rule in self._rules:
            if not rule.fixed & scope.varied and (value := rule.applied(atom)) is not None:
                return self(value, scope)
        return atom

    def _substituted(self, node: Substituted, scope: Scope) -> sp.Expr:
        body, variable, value = node.args
        body = self(body, scope.moving(variable, scope.known.without([variable])))
        if not isinstance(value, Table):
            return self(body.xreplace({variable: value}), scope)
        body, value = sums.apart(body), sums.apart(value)
        cells = (cell for cell in body.atoms(Cell) if cell.args[0] == variable)
        return self(
            body.xreplace({c: value.at(*c.args[1 : 1 + len(value.bound)]) for c in cells}), scope
        )

    def _add_up(self, summand: sp.Expr, over: tuple[Index, ...], scope: Scope) -> sp.Expr:
        for index in over if self.write_out else ():
            if index.upper.is_Integer and index.upper - index.lower < MOST_TERMS:
                others = [other for other in over if other != index]
                each = sp.Add(
                    *(
                        summand.xreplace({index: sp.Integer(n)})
                        for n in range(index.lower, index.upper + 1)
                    )
                )
                return self(Total(each, *others) if others else each, scope)
        summand, new = sums.opened(summand, over)
        return sums.add_up(self(summand, scope), new, lambda total: self._summed(total, scope))

    def _summed(self, total: Total, scope: Scope) -> sp.Expr:
        """A sum such as Σ k², which has no arrays in it, may have a closed form."""
        if len(total.bound) == 1 and not outermost(total.body):
            self.unfinished = True
            exact = (
                sp.Sum(total.body, (*total.bound, *total.bound[0].span)).doit()
                if self.effort
                else sp.nan
            )
            if not exact.has(*limits.UNFINISHED, sp.harmonic):
                return self(exact, scope)
        return self._given(total, scope)

    def _operate(self, node: Held, scope: Scope) -> sp.Expr:
        (x,), where = node.bound, [self(end, scope) for end in node.where]
        if isinstance(node, HeldSum) and isinstance(x, Index):
            return self._add_up(node.body, (x,), scope)
        if isinstance(node, HeldProduct) and isinstance(x, Index):
            return self._multiply(node.body, x, scope)
        orders = scope.known.between(x, *where) if isinstance(node, HeldIntegral) else []
        inside = scope.moving(x, orders[0] if len(orders) == 1 else scope.known.without([x]))
        body = self(node.body, inside)
        if isinstance(node, HeldSlope):
            return self._hold(HeldSlope(body, x, *where), scope)
        if isinstance(node, HeldLimit):
            return self._limit(HeldLimit(body, x, *where), scope)
        if isinstance(x, sp.MatrixSymbol):
            body = self.with_matrices(body, inside)
        node = node.func(body, x, *where)
        value = self._hold(node, scope)
        # A variable limit, as in the normal CDF, is always worth doing; the rest only on request.
        wanted = self.effort or (isinstance(node, HeldIntegral) and sp.Tuple(*where).free_symbols)
        exact = (
            self._closed_form(node, scope, inside) if wanted and outermost(value, Held) else None
        )
        return value if exact is None else self(exact, scope)

    def _closed_form(self, node: Held, scope: Scope, inside: Scope) -> sp.Expr | None:
        body, x, lower, upper = node.args
        if isinstance(x, sp.MatrixSymbol):
            if parts := gaussians.separated(body, x):
                return sp.Mul(*parts)
            if self.effort < GAUSSIAN_LEMMA:
                return None
            return gaussians.by_the_lemma(
                body, x, lambda e: self.with_matrices(e, inside), inside.known
            )
        if isinstance(node, HeldIntegral):
            t = sp.Symbol("@x", **along(lower, upper))
            return integrals.closed_form(body.xreplace({x: t}), t, lower, upper, scope.known)
        if outermost(body) or not (upper == sp.oo or scope.known.nonnegative(upper - lower + 1)):
            return None  # SymPy counts a range that runs backwards as negative, and not as empty
        if upper == sp.oo and not (
            isinstance(node, HeldSum) and series_converges(body, x, lower, upper, scope.known)
        ):
            return None
        value = (sp.Sum if isinstance(node, HeldSum) else sp.Product)(
            body, (x, lower, upper)
        ).doit()
        return None if value.has(sp.Product, *limits.UNFINISHED) else value

    def _multiply(self, body: sp.Expr, index: Index, scope: Scope) -> sp.Expr:
        if self.write_out and index.upper.is_Integer and index.upper - index.lower < MOST_TERMS:
            each = (
                body.xreplace({index: sp.Integer(n)}) for n in range(index.lower, index.upper + 1)
            )
            return self(sp.Mul(*each), scope)
        body, (index,) = sums.opened(body, [index])
        positive, rest = factors.positive_part(self(body, scope), scope.known)
        value, length = sp.S.One, index.upper - index.lower + 1
        for base, power in (*positive, *factors.factors(rest)):
            if not (base**power).has(index):
                value *= (base**power) ** length
            elif (base, power) in positive or isinstance(base, sp.exp):
                logarithm = base.args[0] if isinstance(base, sp.exp) else sp.log(base)
                value *= sp.exp(self._add_up(power * logarithm, (index,), scope))
            else:
                base, power = (base, power) if power.is_Integer else (base**power, 1)
                name = Index(f"@{height(base, Held)}", *index.span)
                held = HeldProduct(sums.standard(base.xreplace({index: name})), name, *index.span)
                value *= self._given(held, scope) ** power
        explicit = not body.has(sp.Indexed, Opaque) and bool(outermost(value, (Total, Held)))
        self.unfinished |= explicit
        if explicit and self.effort:
            exact = sp.Product(body, (index, *index.span)).doit()
            value = value if exact.has(sp.Product, *limits.UNFINISHED) else self(exact, scope)
        return value

    def _limit(self, node: HeldLimit, scope: Scope) -> sp.Expr:
        body, x, point, directions = node.args
        try:
            first, *others = (
                self(limits.one_sided_limit(body, x, point, int(side), scope.known), scope)
                for side in directions
            )
        except limits.NoLimit as why:
            self.hints += why.args
            return self._hold(node, scope)
        agree = all(o == first or is_zero(o - first, scope.known, thorough=True) for o in others)
        return first if agree else self._hold(node, scope)

    def _hold(self, node: Held, scope: Scope) -> sp.Expr:
        scale, atom = held_as(node, self.held, scope.known)
        return scale * self._given(atom, scope)
