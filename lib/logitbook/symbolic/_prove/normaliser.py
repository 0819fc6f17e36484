"""Carry out the calculus in a line, using the facts that a step was given."""

from dataclasses import dataclass, field
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from .._terms.arrays import Vector, differentiations
from .._terms.indexing import Index, free_indices
from .._terms.lines import sides
from . import factors, gaussians, integrals, inverses, limits, premises, sums
from .algebra import terms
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
    SymmetricTable,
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
from .premises import Rule, Symbols
from .signs import Known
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
    unfinished: bool = False  # whether more effort might do a product
    hints: list[str] = field(default_factory=list)
    doubtful: list[sp.Expr] = field(default_factory=list)  # what it could not divide by
    _rules: list[Rule] = field(default_factory=list)
    _relations: list[tuple[Sum, Symbols]] = field(default_factory=list)
    _tables: list[Table] = field(default_factory=list)
    _spellings: dict[Table, Table] = field(default_factory=dict)  # other forms of those tables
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
        # A rule for an entry applies everywhere. One for a product must be found inside longer ones.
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
        for spelling, table in self._spellings.items():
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
            return self._table(node, scope)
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
            return self._substituted(*node.args, scope)
        if isinstance(node, Unsure):
            condition = self(node.args[0], scope)
            sure = scope.known.nonzero(condition) or (
                condition.has(Determinant)
                and scope.known.nonzero(self.with_matrices(condition, scope))
            )
            if not sure and condition != 0:
                self.hints.append(
                    "A derivative may not exist at a corner, a jump or a singular matrix. Rule that out with given=."
                )
            return self(node.args[1], scope) if sure else node
        return self._function(node, [self(argument, scope) for argument in node.args], scope)

    def _function(self, node: sp.Expr, arguments: list[sp.Expr], scope: Scope) -> sp.Expr:
        if isinstance(node, sp.log):
            return factors.logarithm(arguments[0], scope.known)
        if isinstance(node, sp.atanh):
            return self((sp.log(1 + arguments[0]) - sp.log(1 - arguments[0])) / 2, scope)
        if node.is_Pow and not node.exp.is_Integer:
            return factors.raised(*arguments, scope.known)
        if isinstance(node, AppliedUndef):
            sign = next(iter(declared(node)), "commutative")
            return self._given(unknown(node.func, (0,) * len(arguments), sign)(*arguments), scope)
        if (
            isinstance(node, InverseEntry | Determinant)
            and (value := self._of_plain_matrix(node.func, *arguments)) is not None
        ):
            return self(value, scope)
        rebuilt = node.func(*arguments)
        return self._given(rebuilt, scope) if isinstance(rebuilt, Opaque | sp.Indexed) else rebuilt

    def _given(self, atom: sp.Expr, scope: Scope) -> sp.Expr:
        for rule in self._rules:
            if not rule.fixed & scope.varied and (value := rule.applied(atom)) is not None:
                return self(value, scope)
        return atom

    def _substituted(
        self, body: sp.Expr, variable: sp.Expr, value: sp.Expr, scope: Scope
    ) -> sp.Expr:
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
        return sums.add_up(self(summand, scope), new, lambda total: self._given(total, scope))

    def _table(self, table: Table, scope: Scope) -> Table:
        body, over = sums.opened(table.body, table.bound)
        body = self(body, scope)
        names = [Index(f"%{height(body, Table)}.{n}", *index.span) for n, index in enumerate(over)]

        def equals(other: sp.Expr) -> bool:
            return is_zero(body - sums.standard(other), Known(), thorough=False)

        new = Table(sums.standard(body.xreplace(dict(zip(over, names, strict=True)))), *names)
        for old in self._tables:
            if old.args == new.args:
                return old
        for old in self._tables:
            alike = [i.span for i in old.bound] == [
                i.span for i in over
            ] and old.free_symbols == new.free_symbols
            if alike and equals(old.at(*over)):
                self._spellings[new] = old
                return old
        self._tables.append(
            SymmetricTable(*new.args) if over[1:] and equals(new.at(*over[::-1])) else new
        )
        return self._tables[-1]

    def _of_plain_matrix(self, kind: type, table: Table, *places: sp.Expr) -> sp.Expr | None:
        """The inverse or determinant of a diagonal matrix, or of a small one entry by entry."""
        row, column = table.bound
        if self.write_out and table.size.is_Integer and table.size <= 3:
            span = [*map(sp.Integer, range(1, table.size + 1))]
            matrix = sp.Matrix([[table.at(i, j) for j in span] for i in span])
            if kind is Determinant:
                return matrix.det(method="berkowitz")
            if all(place.is_Integer for place in places):
                return matrix.cofactor(places[1] - 1, places[0] - 1) / matrix.det(
                    method="berkowitz"
                )
        delta = sp.KroneckerDelta(row, column)
        if not all(delta in sp.Mul.make_args(term) or term == 0 for term in terms(table.body)):
            return None
        diagonal = sums.apart(table.at(row, row))
        if kind is Determinant:
            return sp.Product(diagonal, (row, *row.span))
        return sp.KroneckerDelta(*places) / diagonal.xreplace({row: places[0]})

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
            t = sp.Symbol("@x", **_along(lower, upper))
            return integrals.closed_form(body.xreplace({x: t}), t, lower, upper, scope.known)
        if outermost(body) or not (upper == sp.oo or scope.known.nonnegative(upper - lower + 1)):
            return None  # SymPy counts a range that runs backwards as negative, and not as empty
        if upper == sp.oo and not (
            isinstance(node, HeldSum) and series_converges(*node.args, scope.known)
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
        body, old, *where = node.args
        if body == 0 and not isinstance(node, HeldProduct):
            return body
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
                name, **(_along(*where) if isinstance(node, HeldIntegral) else old.assumptions0)
            )
        if (
            old in body.xreplace({old: x}).free_symbols
        ):  # it is the length of a sum, which keeps its name
            return scale * self._given(self._noted(node.func(body, old, *where)), scope)
        new = node.func(sums.standard(body.xreplace({old: x})), x, *where)
        for held in self.held if new not in self.held else ():
            if held.func == new.func and held.where == new.where and _alike(held.bound[0], x):
                ratio = _constant_ratio(new.body, held.at(x), x, scope.known)
                if ratio == 1 or (ratio is not None and isinstance(node, HeldIntegral)):
                    return scale * ratio * self._given(held, scope)
        return scale * self._given(self._noted(new), scope)

    def _noted(self, node: Held) -> Held:
        self.held += [] if node in self.held else [node]
        return node


def _along(lower: sp.Expr, upper: sp.Expr) -> dict[str, bool]:
    """What its range says about the sign of a variable of integration."""
    return {
        "positive"
        if lower.is_extended_nonnegative and upper.is_extended_nonnegative
        else "real": True
    }


def _alike(one: sp.Expr, other: sp.Expr) -> bool:
    renamed = one.name.startswith("@")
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
