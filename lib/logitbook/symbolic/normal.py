"""Carry out the calculus in a line, using the facts that a step was given."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, product

import sympy as sp
from sympy.core.function import AppliedUndef

from . import calculus, sums
from .algebra import terms, vanishes
from .calculus import Unknown, unknown
from .errors import DerivationError
from .indexing import Index, free_indices
from .sums import Total
from .unfolding import differentiations
from .vectors import Det, Dot, expand_det, expand_dot

Symbols = frozenset[sp.Basic]
_serial = count()


@dataclass(frozen=True)
class Rule:
    """`atom` equals `value`, for all values of its indices, where `fixed` are not being varied.

    A premise such as f'(z) = 0 holds at one z only, so it is of no use under d/dz or ∫dz.
    """

    atom: sp.Expr
    value: sp.Expr
    fixed: Symbols


@dataclass(frozen=True)
class Held:
    """An integral or a limit that was not carried out, and the function that stands for it.

    SymPy then cannot move a derivative or a limit inside, which it would do without a word.
    """

    where: tuple
    variable: sp.Symbol
    body: sp.Expr
    stand_in: sp.Expr

    def body_in(self, variable: sp.Symbol) -> sp.Expr:
        return self.body.xreplace({self.variable: variable})


@dataclass
class Normaliser:
    """Turns unfolded lines into plain algebra, so that equal things look alike."""

    integrate: bool
    rules: list[Rule] = field(default_factory=list)
    held: list[Held] = field(default_factory=list)
    _done: dict[tuple, sp.Expr] = field(default_factory=dict)

    def learn(self, left: sp.Expr, right: sp.Expr, fixed: Symbols) -> None:
        """Solve left = right for one thing on its left, and replace that thing from now on."""
        integrate, self.integrate = self.integrate, False
        # An identity must not be simplified by a premise, or it would hold at one point only.
        earlier = frozenset[sp.Basic]().union(*(rule.fixed for rule in self.rules))
        fixed, varied = (fixed | earlier, frozenset()) if fixed else (fixed, earlier)
        left, right = self(left, varied), self(right, varied)
        self.integrate = integrate
        self._done.clear()
        x = sp.Dummy()
        for atom in _solvable(left):
            equation = (left - right).xreplace({atom: x})
            slope = equation.diff(x)
            if not slope.has(x) and slope.is_zero is False:
                value = -equation.xreplace({x: 0}) / slope
                in_a_sum = any(total.has(x) for total in equation.atoms(Total))
                if not in_a_sum and set(free_indices(value)) <= set(free_indices(atom)):
                    self.rules.append(Rule(atom, value, fixed))
                    return

    def __call__(self, expression: sp.Basic, varied: Symbols = frozenset()) -> sp.Expr:
        if (expression, varied) not in self._done:
            self._done[expression, varied] = self._normalise(expression, varied)
        return self._done[expression, varied]

    def _normalise(self, node: sp.Basic, varied: Symbols) -> sp.Expr:
        if isinstance(node, sp.Symbol | sp.Indexed):
            return self._known(node, varied)
        if isinstance(node, Total):
            return self._add_up(node.args[0], node.args[1:], varied)
        if isinstance(node, sp.Sum | sp.Product | sp.Integral):
            *inner, (variable, lower, upper) = node.limits
            body = node.func(node.function, *inner) if inner else node.function
            operation = self._integral if isinstance(node, sp.Integral) else self._series
            return operation(node.func, body, variable, lower, upper, varied)
        if isinstance(node, sp.Derivative):
            return self._derivative(node, varied)
        if isinstance(node, sp.Subs):
            body = self(node.expr, varied | set(node.variables))
            return self(body.xreplace(dict(zip(node.variables, node.point, strict=True))), varied)
        if isinstance(node, sp.Limit):
            return self._limit(node, varied)
        if not node.args:
            return node
        arguments = [self(argument, varied) for argument in node.args]
        if isinstance(node, Dot | Det):
            expand = expand_dot if isinstance(node, Dot) else expand_det
            return self(expand(*arguments), varied)
        if isinstance(node, sp.log):
            return sp.expand_log(sp.log(_visibly_positive(*arguments)), deep=False)
        if node.is_Pow and not node.exp.is_Integer:
            return _visibly_positive(arguments[0]) ** arguments[1]
        if isinstance(node, AppliedUndef):
            kind = unknown(node.func, (0,) * len(arguments), _sign(node))
            return self._known(kind(*arguments), varied)
        rebuilt = node.func(*arguments)
        return self._known(rebuilt, varied) if isinstance(rebuilt, Unknown) else rebuilt

    def _known(self, atom: sp.Expr, varied: Symbols) -> sp.Expr:
        for rule in self.rules:
            if rule.atom.func != atom.func or rule.fixed & varied:
                continue
            pattern = free_indices(rule.atom)
            choices = [[i for i in free_indices(atom) if i.span == p.span] for p in pattern]
            for choice in product(*choices):
                renaming = dict(zip(pattern, choice, strict=True))
                if sums.standard(rule.atom.xreplace(renaming)) == atom:
                    return self(rule.value.xreplace(renaming), varied)
        return atom

    def _add_up(self, summand: sp.Expr, over: tuple[Index, ...], varied: Symbols) -> sp.Expr:
        summand, fresh = sums.opened(summand, over)
        return sums.add_up(self(summand, varied), fresh, lambda s: self._known(s, varied))

    def _series(self, kind: type, body: sp.Expr, index: sp.Symbol, *rest: sp.Basic) -> sp.Expr:
        lower, upper, varied = rest
        if isinstance(index, Index) and upper.is_Integer:
            values = (body.xreplace({index: sp.Integer(i)}) for i in range(lower, upper + 1))
            return self((sp.Add if kind is sp.Sum else sp.Mul)(*values), varied)
        if isinstance(index, Index) and kind is sp.Sum:
            return self._add_up(body, (index,), varied)
        body = self(body, varied | {index})
        if isinstance(index, Index) and body.is_positive:
            return sp.exp(self._add_up(sp.log(body), (index,), varied))
        if self.integrate and not body.has(sp.Indexed, Total, Unknown, sp.KroneckerDelta):
            value = kind(body, (index, lower, upper)).doit()
            if not value.has(sp.Product, *calculus.UNFINISHED):
                return value
        return self._hold((kind, lower, upper), index, body, varied)

    def _integral(self, kind: type, body: sp.Expr, variable: sp.Symbol, *rest: sp.Basic) -> sp.Expr:
        varied = rest[2]
        lower, upper = self(rest[0], varied), self(rest[1], varied)
        body = self(body, varied | {variable})
        value = self._hold((kind, lower, upper), variable, body, varied)
        # A variable limit, as in the normal CDF, is always worth doing; the rest only on request.
        wanted = self.integrate or sp.Tuple(lower, upper).free_symbols
        if wanted and any(value.has(held.stand_in) for held in self.held):
            exact = calculus.closed_form(body, variable, lower, upper)
            if exact is not None:
                return self(exact, varied)
        return value

    def _derivative(self, node: sp.Derivative, varied: Symbols) -> sp.Expr:
        variables = differentiations(node)
        moving = {v.base.label if isinstance(v, sp.Indexed) else v for v in variables}
        value = self(node.expr, varied | moving)
        for variable in variables:
            hiding = (h.stand_in for h in self.held if h.body.has(sp.Indexed))
            if isinstance(variable, sp.Indexed) and value.has(*(s.func for s in hiding)):
                raise DerivationError(
                    f"Cannot differentiate an undone integral or limit by the entry {variable}. "
                    "Use a plain symbol for it."
                )
            value = self(value.diff(variable), varied | moving)
        return self(value, varied)

    def _limit(self, node: sp.Limit, varied: Symbols) -> sp.Expr:
        variable, point = node.args[1], self(node.args[2], varied)
        body = self(node.args[0], varied | {variable})
        sides = calculus.sides(node)
        first, *others = (calculus.one_sided_limit(body, variable, point, side) for side in sides)
        if first is not sp.nan and all(o == first or sp.simplify(o - first) == 0 for o in others):
            return self(first, varied)
        return self._hold((sp.Limit, point, sides), variable, body, varied)

    def _hold(self, where: tuple, variable: sp.Symbol, body: sp.Expr, varied: Symbols) -> sp.Expr:
        if body == 0 and where[0] is not sp.Product:
            return body
        integral = where[0] is sp.Integral
        x = calculus.running_over(*where[1:]) if integral else sp.Dummy(**variable.assumptions0)
        inside = body.xreplace({variable: x})
        for held in self.held:
            if held.where == where and held.variable.is_integer == variable.is_integer:
                scale = _constant_ratio(inside, held.body_in(x), x)
                if scale == 1 or (scale is not None and integral):
                    return scale * self._known(held.stand_in, varied)
        ends = [end for end in where[1:] if isinstance(end, sp.Expr)]
        free = sp.Tuple(inside, *ends).free_symbols - {x}
        arrays = {entry.base.label for entry in body.atoms(sp.Indexed)}
        arguments = sorted((s for s in free - arrays if isinstance(s, sp.Symbol)), key=str)
        upwards = integral and (where[2] > where[1]) == sp.true
        sign = (
            _sign(inside) if upwards else "real" if integral and inside.is_real else "commutative"
        )
        arguments = arguments or [sp.S.Zero]
        stand_in = unknown(f"held{next(_serial)}", (0,) * len(arguments), sign)(*arguments)
        self.held.append(Held(where, variable, body, stand_in))
        return stand_in


def _visibly_positive(expression: sp.Expr) -> sp.Expr:
    """Write a difference such as 1 - σ(a) as one fraction, if that shows it to be positive."""
    if expression.is_Mul:
        return sp.Mul(*map(_visibly_positive, expression.args))
    if expression.is_Add and expression.is_positive is None:
        top, bottom = expression.as_numer_denom()
        fraction = sp.Add(*terms(top)) / bottom
        return fraction if fraction.is_positive else expression
    return expression


def _sign(expression: sp.Expr) -> str:
    return next(iter(sums.signs(expression)), "commutative")


def _constant_ratio(top: sp.Expr, bottom: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    """top/bottom, if it is proved not to depend on x."""
    if vanishes(sums.without_sums(top - bottom), thorough=False):
        return sp.S.One
    guesses = [top.as_independent(x, as_Add=False)[0] / bottom.as_independent(x, as_Add=False)[0]]
    guesses += [(top / bottom).xreplace({x: sp.Integer(at)}) for at in (0, 1)]
    for guess in guesses:
        if guess.has(sp.nan, sp.zoo, sp.DiracDelta) or x in guess.free_symbols:
            continue
        if vanishes(sums.without_sums(top - guess * bottom), thorough=False):
            return guess
    return None


def _solvable(expression: sp.Expr) -> Iterator[sp.Expr]:
    """What an equation might be solved for: sums and unknown functions before plain symbols."""
    factors = {f for term in terms(expression) for f in sp.Mul.make_args(term)}
    for kinds in ((Total, Unknown), (sp.Indexed, sp.Symbol)):
        yield from sorted((f for f in factors if isinstance(f, kinds)), key=sp.default_sort_key)
