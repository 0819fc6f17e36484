"""How typed text is read. What is then proved of it is in test_typed.py."""

import random
import re
from pathlib import Path

import pytest
import sympy as sp

from logitbook.symbolic import (
    DerivationError,
    Det,
    Dot,
    Identity,
    PositiveDefinite,
    Vector,
    array,
    define,
    derive,
    indices,
    study,
    total,
)
from logitbook.symbolic._read.reading import read
from logitbook.symbolic._show.latex import latex
from logitbook.symbolic._terms.lines import as_line
from logitbook.symbolic._terms.skeleton import same_as_typed

a, b, c, x, y = sp.symbols("a b c x y", real=True)


def last(text, names=()):
    line = read(text, names).lines[-1]
    assert line.statement.error is None, line.statement.error
    return line.sides[-1]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("4ab", 4 * a * b),
        ("a(b + c)", a * (b + c)),
        ("-x^2", -(x**2)),
        ("x^2y", x**2 * y),
        ("x^10", x**10),
        ("x_1 ln x - x_1 ln(x)", 0),
        ("2^-x", 2**-x),
        ("a/b/c", a / (b * c)),
        ("a/b*c", a * c / b),
        ("1/2 x", x / 2),
        ("a - -b", a + b),
        ("0.1 + 1e-3", sp.Rational(101, 1000)),
        (r"\frac12 x + \tfrac{a}{b}c", x / 2 + a * c / b),
        (r"\sqrt[3]{x} + \sqrt{a + b}c", x ** sp.Rational(1, 3) + sp.sqrt(a + b) * c),
        (r"\ln 2\pi + \cos ax", sp.log(2 * sp.pi) + sp.cos(a * x)),
        ("sin x cos x + sin^2 x", sp.sin(x) * sp.cos(x) + sp.sin(x) ** 2),
        ("ln(x + 1)^2 + ln x^2", sp.log(x + 1) ** 2 + sp.log(x**2)),
        ("|a||b| + |a - |b||", abs(a) * abs(b) + abs(a - abs(b))),
        ("x² − a·b⁻¹", x**2 - a / b),
        ("d/dx x^2 + x", 3 * x),
        ("d^2/dx^2 x^3 y", 6 * x * y),
        ("∂²(x^2 y)/∂x∂y", 2 * x),
        ("d/dx -x^2", -2 * x),
        ("x^2 y|_{x = 3}", 9 * y),
        (r"\int_0^1 x + 1 \, dx", sp.Rational(3, 2)),
        (r"\int_0^1 \frac{dx}{1 + x^2}", sp.pi / 4),
        ("int_0^1 int_0^y x dx dy", sp.Rational(1, 6)),
        ("sum_{k=1}^3 k + 1", 7),
        ("sum_k=1^3 k", 6),
        ("sum_{k=-1}^2 k", 2),
        ("prod_{k=1}^3 k prod_{j=1}^2 j", 12),
        ("lim_{x -> 0} sin(x)/x", 1),
    ],
)
def test_it_means_what_it_does_on_paper(text, meant):
    assert sp.simplify(derive(text, [a, b, c, x, y]).result.doit() - meant) == 0


@pytest.mark.parametrize(
    "spellings",
    [
        ("y_k (delta_kj - y_j)", r"y_{k}\left(\delta_{kj}-y_j\right)", "yₖ(δₖⱼ − yⱼ)"),
        ("sum_n t_ny_n", r"\sum_{n=1}^{N} t_n\,y_n", "Σₙ tₙyₙ", "∑_n t_n*y_n"),
        (
            "w'Aw",
            r"\mathbf{w}^{\mathsf T}\mathbf{A}\mathbf{w}",
            "wᵀAw",
            r"w^\top A w",
            "w.T @ A @ w",
        ),
        ("||w||^2", r"\lVert\mathbf w\rVert^2", r"\|w\|^2", "w'w", r"\vec w \cdot \vec w"),
        ("N(x | mu, v)", r"\mathcal{N}(x \mid \mu, v)", "𝒩(x|μ, v)", "N(x; mu, v)"),
        ("sigma(a) Phi(a)", r"\sigma(a)\Phi(a)", "σ(a)Φ(a)", "sigmoid(a) * Phi(a)"),
        ("xbar + w_MAP", r"\bar{x} + w_{\mathrm{MAP}}", r"x̄ + w_\text{MAP}", "x_bar + w_{MAP}"),
        ("w0 + x1 x2 + w_j0", "w_0 + x_1 x_2 + w_{j0}", "w₀ + x₁x₂ + wⱼ₀"),
        ("e^(a_k)", "e^a_k", r"\exp\{a_k\}", r"\mathrm{e}^{a_{k}}"),
        ("y_n^t_n", "y_n^{t_n}", "y_n**(t_n)"),
        ("det(A)", r"\left|\mathbf{A}\right|", "|A|", r"\det A"),
        (
            "grad_w w'b",
            r"\nabla w^T b",
            r"\frac{\partial}{\partial \mathbf w} \mathbf w^T \mathbf b",
        ),
    ],
)
def test_every_spelling_reads_alike(spellings):
    first, *others = map(last, spellings)
    assert [latex(other) for other in others] == [latex(first)] * len(others)


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        ("1/2x", "1/(2x)", "(1/2) x"),
        ("a/bc", "a/(bc)", "(a/b) c"),
        ("1/(1 + x)(1 - x)", "1/((1 + x)(1 - x))", "(1/(1 + x)) (1 - x)"),
        ("e^2x", "e^(2x)", "e^(2) x"),
        ("a^b^c", "a^(b^c)", "(a^b)^c"),
        ("x^1/2", "x^(1/2)", "(x^1)/2"),
        ("ln x/2", "ln(x/2)", "ln(x)/2"),
        ("sin x y", "sin(x y)", "sin(x) y"),
        ("ln(2pi)^(M/2)", "ln((2pi)^(M/2))", "(ln(2pi))^(M/2)"),
        ("x2", "x_2", "2 x"),
        (r"2\frac{1}{2}", r"2 + \frac{1}{2}", r"2 * \frac{1}{2}"),
        ("sum_n x_n + y_n", "sum_n (x_n + y_n)", "(sum_n x_n) + y_n"),
        ("d/dx (x^2) y", "d/dx [(x^2) y]", "[d/dx (x^2)] y"),
        ("f(x + 1) + f", "the function f at (x + 1)", "f * (x + 1)"),
        ("y(x) + y", "the function y at (x)", "y * (x)"),
        ("sigma(x) + sigma^2", "sigmoid(x)", "sigma * (x)"),
    ],
)
def test_what_is_ambiguous_is_refused_with_both_readings(text, first, second):
    with pytest.raises(DerivationError, match=re.escape(f"`{first}` or `{second}`")):
        derive(text)


@pytest.mark.parametrize(
    ("line", "place", "says"),
    [
        ("= (a + b", "(", "never closed"),
        ("= a + b)", ")", "closes none"),
        ("= a + * b", "*", "cannot stand here"),
        (r"= a + \foo b", r"\foo", "not a symbol"),
        ("= 2 softmax(a)", "softmax", "not a name"),
        ("= 1 + int x", "int", "needs its dx"),
        ("= 1 + dy/dx", "y", "Define it"),
        ("= a => b", "=>", "chain of equal"),
        ("= 9^(9^9)", "9^(9^9)", "too large"),
        ("= __import__('os')", "import", "not a name|cannot stand"),
    ],
)
def test_an_error_points_at_its_place(line, place, says):
    with pytest.raises(DerivationError, match=says) as caught:
        derive(f"a + b\n    {line}  # a reason")
    words, shown, marks = str(caught.value).splitlines()
    assert words.startswith("Line 2.") and shown.startswith(line)
    assert shown[marks.index("^") : len(marks)] in (place, "_")


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("x " * 10_001, "20,000 characters"),
        ("x\n" + "= x\n" * 100, "100 lines"),
        ("x + " * 400 + "x", "1,500 characters"),
        ("(" * 31 + "x" + ")" * 31, "30 deep"),
        ("ln " * 200 + "x", "30 deep"),
        (r"\frac1" * 200 + "x", "30 deep"),
        ("1e999999999", "too large"),
        ("1000!", "too large"),
        ("x^100000", "too large"),
        ("sum_{k=1}^{1000000} k", "1,000 at most"),
        ("d^9/dx^9 x", "from 1 to 8"),
        ("let a = b + 1\nlet b = a\na = b", "itself"),
        ("\frac{1}{2}", "r before"),
        ("", "nothing to check"),
        (None, "as text"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_limits_are_stated(text, limit):
    with pytest.raises(DerivationError, match=limit):
        derive(text)


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("sum_n x_n + y_k", [r"$n = 1, \dots, N$", r"$k = 1, \dots, K$"]),
        ("sum_k a_k / sum_l a_l", [r"$k = 1, \dots, K$", r"$l = 1, \dots, K$"]),
        ("sum_i x_i / N", [r"$i = 1, \dots, N$"]),
        ("sum_k 1 / N", [r"$k = 1, \dots, K$"]),
        ("sum_{j=0}^D w_j", [r"$j = 0, \dots, D$"]),
        ("alpha w'x + b", [r"$\mathbf{w}$ is $M \times 1$", r"$\mathbf{x}$ is $M \times 1$"]),
        ("given A in R^(N x D)\nA'A", [r"$\mathbf{A}$ is $N \times D$"]),
        ("A B + b", []),
    ],
)
def test_indices_and_sizes_are_inferred_and_shown(text, notes):
    assert list(study(text).notes) == notes


def test_a_choice_between_vectors_is_left_to_the_writer():
    with pytest.raises(DerivationError, match="ambiguous.*vector.*scalar"):
        derive("(a' + b') (c + d) + ||x/2 + 0|| + norm(p q + q p)")


def test_shapes_that_cannot_fit_are_both_named():
    with pytest.raises(DerivationError, match="a row, and this one is a column"):
        derive("w'A = A'w")


def test_a_matrix_is_never_made_a_number_to_save_a_line():
    with pytest.raises(DerivationError):
        derive("w'Aw = A w'w")


def test_names_are_known_by_how_they_print():
    M = sp.Symbol("M", integer=True, positive=True)
    (i,) = indices("i", M)
    w, S = Vector("w", M), PositiveDefinite(r"\mathbf{S}_N", M)
    lam = sp.Symbol("lambda", positive=True)
    with sp.evaluate(False):
        prior = define(r"p(\mathbf{w} \mid \lambda)", sp.exp(-lam * total(w[i] ** 2, i)))
        moment = define(r"\langle u^{#1} \rangle", x + 1, x)
        meant = sp.log(prior) + w.T * S * w + moment(2) * w[i]
    for text in ("ln p(w | lambda) + w'S_N w + ⟨u^2⟩ w_i", latex(meant)):
        assert same_as_typed(last(text, [prior, moment, S]), meant)
    assert last("lam", {"lam": lam, "np": object()}) == last("λ", [lam]) == lam
    with pytest.raises(DerivationError, match="names= takes"):
        derive("x", ["x"])


def printed_lines():
    M, N = sp.symbols("M N", integer=True, positive=True)
    (i, j), (n,) = indices("i j", M), indices("n", N)
    w, t, S = Vector("w", M), Vector("t", N), PositiveDefinite(r"\mathbf{S}_N", M)
    F, A = sp.MatrixSymbol("Phi", N, M), sp.MatrixSymbol("A", M, M)
    with sp.evaluate(False):
        sigma, row = define(r"\sigma", 1 / (1 + sp.exp(-x)), x), define(r"\phi", F[n, :].T, n)
        E, r = define("E", w.T * A * w), define("r", array(sigma(w.T * row[n]), n))
        return [
            F.T * (sigma(F * w) - t),
            F.T * sp.DiagMatrix(r) * F + a * Identity("I", M),
            total(r[n] * row[n] * row[n].T, n),
            total(F[n, :].T * F[n, :], n) * A[:, j],
            (w.T * S**-1 * w) * A + (A + S).I.T / 2,
            sp.Trace(A * S) - sp.log(Det(S)) / 2 + Dot(w, A * w) ** 2,
            (A * S)[i, j] + S[i, j] * w[1],
            array(w[i] * w[j], i, j) * w,
            sp.Derivative(E, w),
            sp.Derivative(E, w, w),
            sp.Derivative(A * w, w),
            sp.Derivative(sp.log(Det(A)), A),
            sp.Derivative(E, w[i]),
            sp.Derivative((S + x * A).I, x),
            sp.Integral(sp.exp(-(w.T * S * w) / 2 + sp.I * x * w[i]), w),
            sp.log(x, 2) * sp.sqrt(Det(S)) / (2 * sp.pi) ** (M / 2),
        ]


@pytest.mark.parametrize("line", [as_line(line) for line in printed_lines()])
def test_what_is_printed_is_read_back(line):
    assert same_as_typed(as_line(last(latex(line), [line])), line)


def test_no_text_is_evaluated():
    folder = Path(read.__code__.co_filename).parent
    source = "".join(path.read_text("utf-8") for path in folder.glob("*.py"))
    assert not re.findall(r"\b(?:eval|exec|sympify|parse_expr|parse_latex|S)\(", source)


SPACED = r"""x y w A n k 0 1 2.5 e pi inf + - * / ^ _ ' ! = = ( ) ( ) [ ] { } | || , d dx d/dx ∂
sum_n prod_k int lim_{x->0} grad ln sqrt exp tr det diag max sigma Phi N( O( delta_kj \frac \mathbf
\left( \right) \left. \right| \\ \, & let given as -> >= ≈ := # ² ᵀ σ 𝒩 x_n y_nk f(x) ^T ^{-1}
_{k=1}^K .. in vector symmetric \text{ <b> ; : \ " """
PIECES = SPACED.split()
PIECES += ["\n", " ", " ", "\x00", "\ud800", "٣"]
EXERCISES = (Path(__file__).parent / "data" / "exercises.txt").read_text("utf-8").split("### ")[1:]


def garbled(seed):
    """Either nonsense, or a real derivation with a few slips of the finger."""
    source = random.Random(seed)
    if seed % 2:
        return source.choice(("", " ")).join(source.choices(PIECES, k=source.randint(1, 12)))
    text = source.choice(EXERCISES).partition("\n")[2]
    for _ in range(source.randint(1, 3)):
        at = source.randrange(len(text))
        text = text[:at] + source.choice(("", *PIECES)) + text[at + source.randint(0, 3) :]
    return text


def test_any_text_gives_a_reading_or_a_message():
    # The time limit and any crash both leave a DerivationError here, so none may come out.
    readings = [read(garbled(seed)) for seed in range(300)]
    errors = [[line.statement.error for line in each.lines] for each in readings]
    assert sum(not any(each) for each in errors) > 15 and sum(map(any, errors)) > 150


def test_any_text_gives_a_verdict_on_each_line():
    studies = [study(garbled(seed), seconds=0.5) for seed in range(300, 340)]
    found = {line.verdict for each in studies for line in each.lines}
    assert {"proved", "not read"} <= found and all(
        line.typed in repr(s) or line.latex for s in studies for line in s.lines
    )
