"""A chain of lines, each with its reason, none of which can be wrong unnoticed."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import sympy as sp

from . import calculus, display, prover, trials
from .errors import DerivationError
from .evaluation import evaluating
from .indexing import free_indices
from .latex import approach, inline, latex
from .legibility import as_line, conditions, refuse_lookalikes
from .lines import Line
from .names import contains
from .prover import Fact
from .special import put_in, require_conditions
from .unfolding import differentiations, unfold

Given = Any  # an Eq, a Derivation, or a sequence of them
UNDECIDED = (
    "SymPy could not decide this step, though no number refutes it. Take a smaller step, "
    "or pass the fact that it needs as given=."
)


class Derivation:
    """A blackboard calculation that SymPy checks line by line.

    Each method returns a longer chain and leaves the old one as it was. A step that is wrong, or
    that cannot be proved, raises `DerivationError`. Write the lines under
    ``with sympy.evaluate(False):`` to have them shown as you typed them.

    Parameters
    ----------
    start : Expr
        The left side: often an unevaluated Derivative, Integral or Limit.

    Examples
    --------
    >>> import sympy as sp
    >>> x = sp.Symbol("x", real=True)
    >>> square = Derivation(sp.Derivative(x**2, x)).step(2 * x, "the power rule")
    >>> square.result
    2*x
    >>> square.step(x + x + 1, "a slip")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    ...
    logitbook.symbolic.errors.DerivationError: Step 2 ("a slip"). The step is wrong at x = ...
    """

    def __init__(self, start: sp.Expr) -> None:
        self._start = as_line(start)
        self._lines: tuple[Line, ...] = ()
        self._premises: tuple[sp.Eq, ...] = ()

    @property
    def start(self) -> sp.Expr:
        """The left side, as typed."""
        return self._start

    @property
    def last(self) -> sp.Expr:
        """The last line, as typed."""
        return self._lines[-1].expression if self._lines else self._start

    @property
    @evaluating()
    def result(self) -> sp.Expr:
        """The last line, with the definitions unfolded."""
        return unfold(self.last)

    @property
    def steps(self) -> tuple[sp.Expr, ...]:
        """The lines after the left side, as typed."""
        return tuple(line.expression for line in self._lines)

    @property
    def premises(self) -> tuple[sp.Eq, ...]:
        """The equations that were given to this chain, or to one that it uses."""
        return self._premises

    @property
    def marks(self) -> frozenset[str]:
        """Which of "assumed" and "approximate" apply to this chain, or to one that it uses."""
        return frozenset().union(*(line.marks for line in self._lines))

    def step(
        self, expression: sp.Expr, reason: str, *, given: Given = (), numeric: bool = True
    ) -> "Derivation":
        """Add a line that SymPy proves equal to the one before.

        Parameters
        ----------
        expression : Expr
        reason : str
            Shown beside the line. It may hold ``$`` maths.
        given : Eq or Derivation, or a list of them
            What the proof may use. An `Eq` is a premise: it is taken to hold for all values of its
            indices, and is shown as a condition of the result.
        numeric : bool
            False for a line with no numerical value, such as a Fourier integral of a constant.
            The page says so, and the next line is compared with the last that had a value.
        """
        with self._adding(Line("=", expression, reason, numeric=numeric), given) as (new, facts):
            _require(prover.proves_equal(self.last, new.last, facts))
        return new

    def assume(self, expression: sp.Expr, reason: str, *, numeric: bool = True) -> "Derivation":
        """Add a line that rests on a theorem beyond SymPy, which `reason` should name.

        It is still tried on numbers, and it is marked on the page, as is all that uses it.
        """
        line = Line("=", expression, reason, proved=False, numeric=numeric)
        with self._adding(line, ()) as (new, _):
            return new

    def approximate(
        self,
        expression: sp.Expr,
        reason: str,
        *,
        order: sp.Expr | None = None,
        near: tuple[sp.Symbol, sp.Expr] | None = None,
        given: Given = (),
    ) -> "Derivation":
        """Add a line that is only close to the one before.

        With ``order=x**3, near=(x, 0)``, SymPy proves that the error is O(x³) as x → 0. With an
        approximate derivation as `given`, it proves that the line follows from putting that one
        in. With neither, nothing is proved: measure the error.
        """
        if (order is None) != (near is None):
            raise DerivationError("Give order= and near= together, as in order=x**3, near=(x, 0).")
        size = sp.Limit(as_line(order), *near) if near else None
        claim = f"$O({inline(size.args[0])})$ as ${approach(size)}$" if size else ""
        borrowed = any(_is_approximate(fact) for fact in _listed(given))
        if size and borrowed:
            raise DerivationError("An order can be proved from exact facts only.")
        line = Line("~", expression, reason, proved=bool(size) or borrowed, order=claim)
        with self._adding(line, given) as (new, facts):
            if size:
                error = sp.Add(self.last, sp.Mul(-1, new.last, evaluate=False), evaluate=False)
                trials.try_order(error, size, new._premises)
                _require(prover.proves_order(error, size, facts))
            elif borrowed:
                _require(prover.proves_equal(self.last, new.last, facts))
        return new

    def at_least(self, expression: sp.Expr, reason: str, *, given: Given = ()) -> "Derivation":
        """Add "≥ expression", which SymPy proves."""
        with self._adding(Line(">=", expression, reason), given) as (new, facts):
            _require(prover.proves_at_least(self.last, new.last, facts))
        return new

    def at_most(self, expression: sp.Expr, reason: str, *, given: Given = ()) -> "Derivation":
        """Add "≤ expression", which SymPy proves."""
        with self._adding(Line("<=", expression, reason), given) as (new, facts):
            _require(prover.proves_at_least(new.last, self.last, facts))
        return new

    def change_variable(
        self, expression: sp.Expr, reason: str, change: Mapping[sp.Symbol, sp.Expr]
    ) -> "Derivation":
        """Add a line that follows by a substitution in an integral, such as ``{a: mu + s * z}``.

        One variable may change by any smooth monotonic map; several, by a linear one.
        """
        with self._adding(Line("=", expression, reason), ()) as (new, _):
            values = {old: unfold(as_line(value)) for old, value in change.items()}
            changed = calculus.changed_variables(self.result, new.result, values)
            _require(prover.proves_equal(changed, new.last))
        return new

    def same_slope_and_limit(
        self, expression: sp.Expr, reason: str, *, slope: "Derivation", limit: "Derivation"
    ) -> "Derivation":
        """Add a line that has the same derivative as the one before, and the same limit.

        `slope` must start from the derivative of the line before, and `limit` from its limit in
        the same variable. SymPy proves that they end at the derivative and limit of `expression`.
        """
        with self._adding(Line("=", expression, reason), [slope, limit]) as (new, _):
            derivative, end = slope.start, limit.start
            if not (
                isinstance(derivative, sp.Derivative)
                and isinstance(end, sp.Limit)
                and differentiations(derivative) == [end.args[1]]
                and derivative.expr == end.args[0] == self.last
            ):
                raise DerivationError(
                    "slope= must start from the first derivative of the line before, and limit= "
                    "from its limit in the same variable."
                )
            x = end.args[1]
            if any(x in premise.free_symbols for premise in slope._premises + limit._premises):
                raise DerivationError(f"The slopes must agree for every {x}, without a premise.")
            if contains(sp.Tuple(self.last, new.last), *calculus.JUMPS):
                raise DerivationError("Equal slopes say nothing across a jump.")
            _require(prover.proves_equal(slope.last, sp.Derivative(new.last, x)))
            _require(prover.proves_equal(limit.last, sp.Limit(new.last, *end.args[1:])))
        return new

    @evaluating()
    def at(self, values: Mapping[sp.Symbol, sp.Expr]) -> "Derivation":
        """The special case with `values` put in, to be given to a step of another derivation.

        Each value must be known to meet the conditions on its symbol.
        """
        values = {symbol: as_line(value) for symbol, value in values.items()}
        for symbol, value in values.items():
            require_conditions(symbol, value)
        special = copy.copy(self)
        special._start = put_in(self._start, values)
        special._premises = tuple(
            sp.Eq(*(put_in(side, values) for side in premise.args), evaluate=False)
            for premise in self._premises
        )
        last = put_in(self.last, values)
        special._lines = (Line(self._relation, last, "a special case", inherited=self.marks),)
        return special

    @property
    def _relation(self) -> str:
        return next((line.relation for line in self._lines if line.relation != "="), "=")

    @contextmanager
    def _adding(self, line: Line, given: Given) -> Iterator[tuple["Derivation", list[Fact]]]:
        """Check all that every kind of step needs, and let the caller prove the rest."""
        try:
            with evaluating(), prover.patience():
                new, facts = self._extended(line, _listed(given))
                refuse_lookalikes([*new._expressions(), *(f.left for f in facts)])
                unfold(self.last), unfold(new.last)  # refuses what has no clear meaning
                if line.relation != "~":
                    trials.try_relation(self._last_with_a_value(), new._lines[-1], new._premises)
                yield new, facts
        except DerivationError as error:
            raise DerivationError(
                f'Step {len(self._lines) + 1} ("{line.reason}"). {error}'
            ) from None

    def _extended(self, line: Line, given: list) -> tuple["Derivation", list[Fact]]:
        if "=" not in (line.relation, self._relation) and line.relation != self._relation:
            raise DerivationError("One chain cannot mix ≥, ≤ and ≈. Start another.")
        new, facts, inherited = copy.copy(self), [], frozenset[str]()
        for fact in given:
            premises: tuple[sp.Eq, ...] = (fact,)
            if isinstance(fact, Derivation):
                if fact._relation not in ("=", "~" if line.relation == "~" else "="):
                    raise DerivationError(
                        "A given derivation is not an equality. Use approximate() to carry an "
                        "approximation on."
                    )
                premises, sides = fact._premises, (fact.start, fact.last)
                inherited |= fact.marks
            else:
                sides = as_line(fact.lhs), as_line(fact.rhs)
            new._premises = tuple(dict.fromkeys(new._premises + premises))
            # A premise holds for all values of its indices, so it fixes none of them.
            fixed = sp.Tuple(*premises).free_symbols - set(free_indices(sp.Tuple(*premises)))
            facts.append(Fact(*sides, frozenset(fixed)))
        new._lines += (line._replace(expression=as_line(line.expression), inherited=inherited),)
        return new, facts

    def _last_with_a_value(self) -> sp.Expr:
        return next((x.expression for x in reversed(self._lines) if x.numeric), self._start)

    def _expressions(self) -> list[sp.Basic]:
        return [self._start, *(line.expression for line in self._lines), *self._premises]

    @evaluating()
    def _stated_conditions(self) -> list[str]:
        premises = [f"{latex(p.lhs)} = {latex(p.rhs)}" for p in self._premises]
        return conditions(self._expressions()) + premises

    def _shown(self) -> display.Shown:
        return display.derivation(self._start, self._lines, self._stated_conditions())

    def __repr__(self) -> str:
        return repr(self._shown())

    def _repr_mimebundle_(self, **_: object) -> tuple[dict, dict]:
        return self._shown()._repr_mimebundle_()


def _listed(given: Given) -> list:
    facts = list(given) if isinstance(given, Sequence) else [given]
    for fact in facts:
        if not isinstance(fact, sp.Eq | Derivation):
            raise DerivationError(f"given= takes equations (Eq) and derivations, not {fact!r}.")
    return facts


def _is_approximate(fact: object) -> bool:
    return isinstance(fact, Derivation) and "approximate" in fact.marks


def _require(proved: bool) -> None:
    if not proved:
        raise DerivationError(UNDECIDED)
