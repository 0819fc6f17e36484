"""Rules for finite sums of symbolic length, which SymPy lacks.

Every sum is brought to one form: brackets multiplied out, constant factors outside, Kronecker
deltas contracted, and the indices named in a standard way. Equal sums then look the same.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count, permutations

import sympy as sp

from .algebra import terms
from .indexing import Index, is_plain_range
from .unfolding import unfold

Rewrite = Callable[[sp.Expr], sp.Expr]
_serial = count()


class Total(sp.Expr):
    """A sum inside a proof: `args` are the summand, then the indices."""

    is_commutative = True
    is_number = False

    @property
    def free_symbols(self) -> set[sp.Basic]:
        over = self.args[1:]
        inside = {s for s in self.args[0].free_symbols if not s.has(*over)}
        return inside.union(*(index.upper.free_symbols for index in over))

    def _eval_derivative(self, variable: sp.Expr) -> sp.Expr:
        return Total(self.args[0].diff(variable), *self.args[1:])

    # An Index never has an empty range, so the sum has the sign of its terms.
    def _eval_is_positive(self) -> bool | None:
        return self.args[0].is_positive or None

    def _eval_is_nonnegative(self) -> bool | None:
        return self.args[0].is_nonnegative or None

    def _eval_is_real(self) -> bool | None:
        return self.args[0].is_real or None

    _eval_is_extended_positive = _eval_is_positive
    _eval_is_extended_nonnegative = _eval_is_nonnegative
    _eval_is_extended_real = _eval_is_finite = _eval_is_real


def opened(summand: sp.Expr, over: tuple[Index, ...]) -> tuple[sp.Expr, list[Index]]:
    """The summand in indices that occur nowhere else, so that none can be captured."""
    fresh = [Index(f"_{next(_serial)}", *index.span) for index in over]
    return summand.xreplace(dict(zip(over, fresh, strict=True))), fresh


def add_up(summand: sp.Expr, over: list[Index], known: Rewrite) -> sp.Expr:
    """The sum in standard form. `known` replaces any sum whose value is a given fact."""
    return sp.Add(*(_add_up_term(term, over, known) for term in terms(summand)))


def _add_up_term(term: sp.Expr, over: list[Index], known: Rewrite) -> sp.Expr:
    if not over or term == 0:
        return term
    term, inner = _merged(term, lambda factor: factor.has(*over))
    over = over + inner
    for index in over:
        others = [other for other in over if other != index]
        simpler = _summed_over_one(term, index, known)
        if simpler is not None:
            return add_up(simpler, others, known)
    return sp.Mul(
        *(known(part) if isinstance(part, Total) else part for part in _split(term, over))
    )


def _summed_over_one(term: sp.Expr, index: Index, known: Rewrite) -> sp.Expr | None:
    """The sum over one index, if a rule gets rid of it."""
    constant, varying = _partition(term, [index])
    if varying == 1:
        return constant * (index.upper - index.lower + 1)
    for factor in sp.Mul.make_args(varying):
        if isinstance(factor, sp.KroneckerDelta) and index in factor.args:
            (other,) = set(factor.args) - {index}
            if _lies_within(other, index):
                return standard(term.xreplace({index: other}))
    alone = _named(varying, [index])
    value = known(alone)
    cancels = any(f.is_Pow and f.base == alone and f.exp < 0 for f in sp.Mul.make_args(constant))
    return constant * value if value != alone or cancels else None


def _lies_within(value: sp.Expr, index: Index) -> bool:
    lower, upper = value.span if isinstance(value, Index) else (value, value)
    above, below = lower - index.lower, index.upper - upper
    return bool(value.is_integer and above.is_nonnegative and below.is_nonnegative)


def _partition(term: sp.Expr, over: list[Index]) -> tuple[sp.Expr, sp.Expr]:
    varying, constant = sp.sift(sp.Mul.make_args(term), lambda f: f.has(*over), binary=True)
    return sp.Mul(*constant), sp.Mul(*varying)


def _merged(term: sp.Expr, wanted: Callable[[sp.Expr], bool]) -> tuple[sp.Expr, list[Index]]:
    """Write x (Σᵢ aᵢ)(Σⱼ bⱼ) as the summand x aᵢ bⱼ and its indices."""
    factors, over = [], []
    for factor in sp.Mul.make_args(term):
        base, power = factor.as_base_exp()
        if isinstance(base, Total) and power.is_Integer and power > 0 and wanted(base):
            for _ in range(power):
                summand, fresh = opened(base.args[0], base.args[1:])
                factors.append(standard(summand))
                over += fresh
        else:
            factors.append(factor)
    return sp.Mul(*factors), over


def _split(term: sp.Expr, over: list[Index]) -> Iterator[sp.Expr]:
    """Write Σᵢⱼ x aᵢ bⱼ as the factors x, Σᵢ aᵢ and Σⱼ bⱼ."""
    while over:
        group = over[:1]
        for _ in over:
            rest, linked = _partition(term, group)
            group = [index for index in over if index in group or linked.has(index)]
        yield _named(linked, group)
        term, over = rest, [index for index in over if index not in group]
    yield term


def _height(expression: sp.Basic) -> int:
    return isinstance(expression, Total) + max(map(_height, expression.args), default=0)


def _namings(summand: sp.Expr, over: list[Index], prefix: str) -> Iterator[Total]:
    """The same sum under each way of giving its indices the standard names."""
    ordered = sorted(over, key=lambda index: str(index.span))
    names = [Index(f"{prefix}.{place}", *index.span) for place, index in enumerate(ordered)]
    for order in permutations(over):
        if all(old.span == new.span for old, new in zip(order, names, strict=True)):
            yield Total(standard(summand.xreplace(dict(zip(order, names, strict=True)))), *names)


def _named(summand: sp.Expr, over: list[Index]) -> Total:
    # Names go by how deeply sums are nested inside, so an outer sum never shares an inner one's.
    candidates = list(_namings(summand, over, f"#{_height(summand)}"))
    return candidates[0] if len(candidates) == 1 else min(candidates, key=sp.default_sort_key)


def standard(expression: sp.Basic) -> sp.Expr:
    """Name the indices of every sum afresh, as a substitution may have changed the best order."""
    if not expression.has(Total):
        return expression
    if isinstance(expression, Total):
        if len(expression.args) == 2 and _height(expression) == 1:
            return expression
        return _named(*opened(expression.args[0], expression.args[1:]))
    return expression.func(*map(standard, expression.args))


def over_common_ranges(*lines: sp.Expr) -> tuple[sp.Expr, ...]:
    """Peel terms off the ends of sums, such as a bias, until nearly equal ranges are equal."""
    spans = {index.span for index in sp.Tuple(*lines).atoms(Index)}

    def peeled(whole: sp.Sum) -> sp.Expr:
        *inner, (index, lower, upper) = whole.limits
        body = peeled(sp.Sum(whole.function, *inner)) if inner else whole.function
        if not isinstance(index, Index) or upper.is_Integer:
            return sp.Sum(body, (index, lower, upper))
        near = [(a, b) for a, b in spans if (upper - b).is_Integer]
        first, spare = max(a for a, _ in near), max(upper - b for _, b in near)
        if not is_plain_range(first, upper - spare):
            return sp.Sum(body, (index, lower, upper))
        ends = [*map(sp.Integer, range(lower, first)), *(upper - n for n in range(spare))]
        middle = Index(f"_{next(_serial)}", first, upper - spare) if ends else index
        outside = sp.Add(*(unfold(body, {index: end}) for end in ends))
        return outside + sp.Sum(unfold(body, {index: middle}), (middle, *middle.span))

    return tuple(line.replace(lambda e: isinstance(e, sp.Sum), peeled) for line in lines)


def with_deltas_used(expression: sp.Expr) -> sp.Expr:
    """Beside δᵢⱼ the two indices are equal, so write the same one of them throughout."""
    if not expression.has(sp.KroneckerDelta):
        return expression
    result = []
    for term in terms(expression):
        for delta in sp.Mul.make_args(term):
            if isinstance(delta, sp.KroneckerDelta) and term.has(delta):
                keep, drop = sorted(delta.args, key=sp.default_sort_key)
                if isinstance(drop, Index):
                    term = delta * standard(term.xreplace({drop: keep}))
        result.append(term)
    return sp.Add(*result)


def summands(expression: sp.Expr) -> list[sp.Expr]:
    """Gather sums with the same ranges under one sign. If each result is zero, so is the whole."""
    gathered: dict[tuple, list[sp.Expr]] = defaultdict(list)
    for term in terms(expression):
        namings = list(_namings(*_merged(term, lambda _: True), "@"))
        gathered[namings[0].args[1:]] += [naming.args[0] for naming in namings]
    return [sp.Add(*group) for group in gathered.values()]


def without_sums(expression: sp.Expr) -> sp.Expr:
    """Put a symbol of the same sign for each sum and array entry, ready for plain algebra."""
    atoms = sorted(expression.atoms(Total, sp.Indexed, sp.KroneckerDelta), key=sp.default_sort_key)
    return expression.xreplace({atom: sp.Dummy(**signs(atom)) for atom in atoms})


def signs(expression: sp.Expr) -> dict[str, bool]:
    """The strongest that is known of an expression's sign, as SymPy assumptions."""
    for sign in ("positive", "negative", "nonnegative", "real"):
        if getattr(expression, f"is_{sign}"):
            return {sign: True}
    return {}
