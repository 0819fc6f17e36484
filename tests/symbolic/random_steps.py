"""Random true steps, and slightly false ones. Run as a script to try many: give the seeds' range.

What is true is settled here, by NumPy on a small tree of tuples, and owes nothing to the checker.
"""

import random
import sys
import time
from collections import Counter

import numpy as np
import sympy as sp
from scipy.integrate import quad

from logitbook.symbolic import (
    Derivation,
    DerivationError,
    Det,
    Identity,
    PositiveDefinite,
    Symmetric,
    Vector,
    indices,
    product,
    total,
)

M = sp.Symbol("M", integer=True, positive=True)
INDEX = dict(zip("ij", indices("i j", M), strict=True))
SYMBOL = {
    "x": sp.Symbol("x", real=True),
    "y": sp.Symbol("y", real=True),
    "s": sp.Symbol("s", real=True),
    "p": sp.Symbol("p", positive=True),
    "r": sp.Symbol("r", nonnegative=True),
    "M": M,
    "u": Vector("u", M),
    "v": Vector("v", M),
    "A": PositiveDefinite("A", M),
    "B": PositiveDefinite("B", M),
    "S": Symmetric("S", M),
    "P": sp.MatrixSymbol("P", M, M),
    "I": Identity("I", M),
}
ARRAY = {"a": sp.IndexedBase("a", real=True), "c": sp.IndexedBase("c", positive=True)}
FUNCTION = {  # each as SymPy and as NumPy has it
    "exp": (sp.exp, np.exp),
    "log": (sp.log, np.log),
    "sqrt": (sp.sqrt, np.sqrt),
    "abs": (sp.Abs, abs),
    "sign": (sp.sign, np.sign),
    "tanh": (sp.tanh, np.tanh),
    "neg": (lambda a: -a, np.negative),
    "over": (lambda a: a**-1, lambda a: np.float64(1) / a),
    "square": (lambda a: a**2, np.square),
    "max": (sp.Max, max),
    "+": (lambda a, b: a + b, np.add),
    "*": (lambda a, b: a * b, np.multiply),
    "@": (lambda a, b: a * b, np.matmul),
    "T": (lambda a: a.T, np.transpose),
    "inv": (lambda a: a.I, np.linalg.inv),
    "det": (Det, np.linalg.det),
    "tr": (sp.Trace, np.trace),
    "dot": (lambda a, b: a.T * b, lambda a, b: (a.T @ b).item()),
}


def symbolic(tree):
    if not isinstance(tree, tuple):
        return SYMBOL[tree] if isinstance(tree, str) else sp.Integer(tree)
    head, *rest = tree
    if head in ARRAY:
        return ARRAY[head][INDEX[rest[0]]]
    if head == "delta":
        return sp.KroneckerDelta(*INDEX.values())
    if head in ("sum", "prod"):
        return (total if head == "sum" else product)(symbolic(rest[1]), INDEX[rest[0]])
    if head == "d":
        return sp.Derivative(symbolic(rest[1]), SYMBOL[rest[0]])
    if head == "lim":
        return sp.Limit(symbolic(rest[0]), SYMBOL["p"], sp.oo)
    if head == "int":
        return sp.Integral(symbolic(rest[0]), (SYMBOL["s"], *map(symbolic, rest[1:])))
    return FUNCTION[head][0](*map(symbolic, rest))


def numeric(tree, at):
    if not isinstance(tree, tuple):
        return at[tree] if isinstance(tree, str) else float(tree)
    head, *rest = tree
    if head in ARRAY:
        return at[head][at[rest[0]]]
    if head == "delta":
        return float(at["i"] == at["j"])
    if head in ("sum", "prod"):
        terms = [numeric(rest[1], at | {rest[0]: n}) for n in range(at["M"])]
        return sum(terms) if head == "sum" else np.prod(terms)
    if head == "d":
        name, h = rest[0], 1e-5
        steps = h * np.eye(np.size(at[name])).reshape(-1, *np.shape(at[name]))
        ahead, behind = (
            [numeric(rest[1], at | {name: at[name] + k * s}) for s in steps] for k in (1, -1)
        )
        slopes = (np.array(ahead) - behind) / (2 * h)
        if np.abs(np.array(ahead) + behind - 2 * numeric(rest[1], at)).max() > 1e-7:
            return np.nan  # a corner
        return slopes.reshape(np.shape(at[name])) if np.ndim(at[name]) else slopes[0]
    if head == "lim":
        near, far = (numeric(rest[0], at | {"p": p}) for p in (1e8, 1e12))
        return far if abs(far - near) < 1e-4 else np.nan
    if head == "int":
        ends = [numeric(end, at) for end in rest[1:]]
        area, error, *_ = quad(lambda s: numeric(rest[0], at | {"s": s}), *ends, full_output=1)
        return area if error < 1e-7 else np.nan
    return FUNCTION[head][1](*(numeric(part, at) for part in rest))


def points():
    source = np.random.default_rng(0)
    for n in range(24):
        size = 1 + n % 3
        draw = source.normal if n % 2 else lambda size=None: 1.0 * source.integers(-1, 3, size)
        at = {name: draw() for name in "xy"} | {name: draw(size=(size, 1)) for name in "uv"}
        P, G, H, K = draw(size=(4, size, size))
        at |= {"P": P, "A": G @ G.T + np.eye(size) / 4, "B": H @ H.T + np.eye(size), "S": K + K.T}
        at |= {"a": draw(size=size), "c": abs(draw(size=size)) + 0.5, "I": np.eye(size), "M": size}
        yield at | {"p": abs(draw()) + 0.5, "r": abs(draw()), "i": 0, "j": n % size}


POINTS = list(points())


def is_false(left, relation, right):
    """Whether the relation clearly fails at a point where both sides have moderate values."""
    for at in POINTS:
        try:
            with np.errstate(all="raise"):
                a, b = np.asarray(numeric(left, at)), np.asarray(numeric(right, at))
        except (ArithmeticError, np.linalg.LinAlgError):
            continue
        size = max(np.abs(a).max(), np.abs(b).max())
        gap = np.abs(a - b).max() if relation == "=" else b - a
        if size < 1e4 and gap > 1e-3 * (1 + size) and well_conditioned((left, right), at):
            return True
    return False


def well_conditioned(tree, at):
    """Rounding hides a division by zero, and a tie in a sign."""
    if not isinstance(tree, tuple):
        return True
    if tree[0] == "inv" and np.linalg.svd(numeric(tree[1], at), compute_uv=False).min() < 1e-6:
        return False
    if (
        tree[0] in ("over", "log", "sign")
        and not mentions(tree, "s")
        and 0 < abs(numeric(tree[1], at)) < 1e-6
    ):
        return False
    return all(well_conditioned(part, at) for part in tree)


def mentions(tree, name):
    return tree == name or (isinstance(tree, tuple) and any(mentions(part, name) for part in tree))


def number(r, depth, leaves=("x", "y", "p", "r", 1, 2)):
    if depth == 0 or r.random() < 0.25:
        return r.choice(leaves)
    if r.random() < 0.65:
        return r.choice("+*"), number(r, depth - 1, leaves), number(r, depth - 1, leaves)
    return r.choice(["exp", "neg", "square", "abs", "tanh"]), number(r, depth - 1, leaves)


def positive(r, leaves=("x", "y", "r")):
    return r.choice(
        ["p", ("exp", number(r, 1, leaves)), ("+", 1, ("square", number(r, 1, leaves)))]
    )


def matrix(r, depth, leaves="ABSP"):
    if depth == 0 or r.random() < 0.4:
        return r.choice(leaves)
    kind = r.choice(["+", "@", "T", "*"])
    first = r.choice(["p", 2]) if kind == "*" else matrix(r, depth - 1, leaves)
    return (kind, first) if kind == "T" else (kind, first, matrix(r, depth - 1, leaves))


def minus(a, b):
    return "+", a, ("neg", b)


def ratio(a, b):
    return "*", a, ("over", b)


def chained(first, *others):
    return ("@", first, chained(*others)) if others else first


def scalar_steps(r):
    f, g, h = (number(r, 2) for _ in range(3))
    q, w, k = positive(r), positive(r), r.choice(["x", "r", 2, ("square", "y"), minus("r", 1)])
    strict = ("+", 1, ("square", k))
    return [
        (("*", f, ("+", g, h)), "=", ("+", ("*", f, g), ("*", f, h))),
        (("log", ratio(q, w)), "=", minus(("log", q), ("log", w))),
        (("sqrt", ("*", q, ("square", f))), "=", ("*", ("sqrt", q), ("abs", f))),
        (("exp", ("+", f, g)), "=", ("*", ("exp", f), ("exp", g))),
        (("*", 2, ("max", f, "y")), "=", ("+", ("+", f, "y"), ("abs", minus(f, "y")))),
        (("*", ("sign", f), f), "=", ("abs", f)),
        (("d", "x", ("*", q, "x")), "=", ("+", q, ("*", "x", ("d", "x", q)))),
        (("d", "x", ("log", q)), "=", ratio(("d", "x", q), q)),
        (("lim", ratio(("+", ("*", strict, "p"), "y"), ("+", ("*", strict, "p"), 1))), "=", 1),
        (("lim", ("over", ("+", 1, ("*", strict, "p")))), "=", 0),
        (("lim", ("exp", ("neg", ("*", strict, "p")))), "=", 0),
        (("lim", ("tanh", ("+", "x", ("*", strict, "p")))), "=", 1),
        (
            ("int", ("over", ("square", ("+", "s", q))), 0, 1),
            "=",
            minus(("over", q), ("over", ("+", 1, q))),
        ),
        (("int", ("abs", "s"), 0, q), "=", ratio(("square", q), 2)),
        (
            ("int", ("*", f, ("exp", "s")), "x", "y"),
            "=",
            ("*", f, minus(("exp", "y"), ("exp", "x"))),
        ),
        (("+", ("square", f), ("square", g)), ">=", ("*", 2, ("*", f, g))),
        (("exp", f), ">=", ("+", 1, f)),
        (minus(q, 1), ">=", ("log", q)),
        (1, ">=", ratio(q, ("+", q, w))),
    ]


def sum_steps(r):
    of_i, of_j = ((("a", n), ("c", n), "x", 1) for n in "ij")
    state = r.getstate()
    f = number(r, 2, of_i)
    r.setstate(state)
    f_at_j, g, h, q = number(r, 2, of_j), number(r, 2, of_i), number(r, 1, of_j), positive(r, of_i)
    return [
        (
            ("sum", "i", ("+", f, ("*", "y", g))),
            "=",
            ("+", ("sum", "i", f), ("*", "y", ("sum", "i", g))),
        ),
        (("sum", "i", ("*", ("delta",), f)), "=", f_at_j),
        (("*", ("sum", "i", f), ("sum", "j", h)), "=", ("sum", "j", ("sum", "i", ("*", f, h)))),
        (("log", ("prod", "i", q)), "=", ("sum", "i", ("log", q))),
        (("prod", "i", ("*", f, g)), "=", ("*", ("prod", "i", f), ("prod", "i", g))),
        (("sum", "i", ratio(q, ("+", q, 1))), "=", minus("M", ("sum", "i", ("over", ("+", q, 1))))),
        (("d", "x", ("sum", "i", ("*", "x", q))), "=", ("sum", "i", ("d", "x", ("*", q, "x")))),
        (("sum", "i", ("exp", f)), ">=", ("+", "M", ("sum", "i", f))),
        (("sum", "i", ("*", q, ("square", f))), ">=", 0),
    ]


def matrix_steps(r):
    X, Y, Z = (matrix(r, 1) for _ in range(3))
    D, E = r.choice(["A", ("+", "A", "B"), ("*", "p", "A")]), r.choice(["B", ("+", "B", "I")])
    total_inverse = ("inv", ("+", D, E))
    return [
        (("T", ("@", X, Y)), "=", ("@", ("T", Y), ("T", X))),
        (("@", X, ("+", Y, Z)), "=", ("+", ("@", X, Y), ("@", X, Z))),
        (("inv", ("@", X, D)), "=", ("@", ("inv", D), ("inv", X))),
        (("tr", chained(X, Y, Z)), "=", ("tr", chained(Z, X, Y))),
        (("det", ("@", X, Y)), "=", ("*", ("det", X), ("det", Y))),
        (("det", ("+", D, X)), "=", ("*", ("det", D), ("det", ("+", "I", ("@", ("inv", D), X))))),
        (("det", ("+", "I", ("@", X, Y))), "=", ("det", ("+", "I", ("@", Y, X)))),
        (("inv", ("+", ("inv", D), ("inv", E))), "=", chained(D, total_inverse, E)),
        (("@", D, total_inverse), "=", minus("I", ("@", E, total_inverse))),
        (("dot", "u", ("@", X, "v")), "=", ("dot", "v", ("@", ("T", X), "u"))),
        (("d", "u", ("dot", "u", ("@", X, "u"))), "=", ("@", ("+", X, ("T", X)), "u")),
        (("d", "P", ("tr", chained("P", D, ("T", "P")))), "=", ("*", 2, ("@", "P", D))),
        (
            ("d", "p", ("log", ("det", ("+", E, ("*", "p", "A"))))),
            "=",
            ("tr", ("@", ("inv", ("+", E, ("*", "p", "A"))), "A")),
        ),
        (("dot", "u", chained(("T", X), total_inverse, X, "u")), ">=", 0),
    ]


SLIPS = {"p": "x", "x": "y", "y": "r", "r": "x", 1: 2, 2: 1, 0: 1, "M": 1, "u": "v", "v": "u"}
SLIPS |= {"A": "S", "B": "P", "S": "P", "P": "A", "I": "B"}
SLIPS_OF_HEAD = {"c": "a", "a": "c", "sum": "prod", "exp": "tanh", "square": "abs", "det": "tr"}


def slipped(r, tree):
    """The tree with one small change."""
    if not isinstance(tree, tuple):
        return SLIPS.get(tree, tree)
    head, *rest = tree
    places = [
        n for n in range(len(rest)) if head not in ARRAY and (n or head not in ("sum", "prod", "d"))
    ]
    if places and r.random() < 0.7:
        n = r.choice(places)
        return (head, *rest[:n], slipped(r, rest[n]), *rest[n + 1 :])
    if head in ("neg", "abs", "T", "inv", "sqrt"):
        return rest[0]
    if head == "+":
        return r.choice([*rest, minus(*rest)])
    if head == "@" and not mentions(tree, "u") and not mentions(tree, "v"):
        return head, rest[1], rest[0]
    return (SLIPS_OF_HEAD.get(head, head), *rest)


def replaced(tree, old, new):
    return (
        new
        if tree == old
        else tuple(replaced(part, old, new) for part in tree)
        if isinstance(tree, tuple)
        else tree
    )


def subtrees(tree):
    yield tree
    for part in tree[1:] if isinstance(tree, tuple) else ():
        yield from subtrees(part)


def random_step(seed):
    """A true step, and the same with a slip: in one side, or in a part that both sides share."""
    r = random.Random(seed)
    left, relation, right = true = r.choice((scalar_steps, sum_steps, matrix_steps)[seed % 3](r))
    for _ in range(20):
        if r.random() < 0.5:  # such as a positive part that may now be zero, or negative
            part = r.choice([t for t in subtrees(left) if t not in ("i", "j", "s")])
            bound = mentions(left, "d") or mentions(left, "lim")
            new = part if bound and isinstance(part, str) else slipped(r, part)
            false = replaced(left, part, new), relation, replaced(right, part, new)
        else:
            false = r.choice(
                [(slipped(r, left), relation, right), (left, relation, slipped(r, right))]
            )
        if is_false(*false):
            return true, false
    return true, None


def verdict(left, relation, right):
    try:
        with sp.evaluate(False):
            start, line = Derivation(symbolic(left)), symbolic(right)
        (start.step if relation == "=" else start.at_least)(line, "why")
    except DerivationError as error:
        return "wrong" if error.wrong else "undecided"
    return "proved"


if __name__ == "__main__":
    from logitbook.symbolic._refute import trials

    with_numbers, counts = trials.try_relation, Counter()
    for seed in range(*map(int, sys.argv[1:])):
        started = time.process_time()
        true, false = random_step(seed)
        trials.try_relation = with_numbers
        found = {"true": (true, verdict(*true))}
        trials.try_relation = lambda *_: True
        found |= {"false": (false, verdict(*false))} if false else {}
        for truth, (step, outcome) in found.items():
            counts[truth, outcome] += 1
            if (truth == "true") != (outcome == "proved"):
                print(seed, truth, outcome, step, flush=True)
        if time.process_time() - started > 5:
            print(seed, "was slow", flush=True)
        if seed % 100 == 99:
            print(seed, dict(counts), flush=True)
