"""A fit as a table, in plain text and in HTML."""

import html
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from logitbook.linear.result import Fit

Z_95 = 1.959963984540054


@dataclass(frozen=True, repr=False)
class Summary:
    """A table of text. The first ``n_labels`` columns hold names, and the rest numbers."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    n_labels: int
    footer: str

    def __repr__(self) -> str:
        table = (self.header, *self.rows)
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join(
                cell.ljust(width) if j < self.n_labels else cell.rjust(width)
                for j, (cell, width) in enumerate(zip(row, widths, strict=True))
            )
            for row in table
        ]
        rule = "-" * len(lines[0])
        return "\n".join([self.title, lines[0], rule, *lines[1:], rule, self.footer])

    def _repr_html_(self) -> str:
        def row(cells: tuple[str, ...], tag: str) -> str:
            sides = ["left"] * self.n_labels + ["right"] * (len(cells) - self.n_labels)
            return "".join(
                f'<{tag} style="text-align: {side}">{_escape(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )

        body = "".join(f"<tr>{row(cells, 'td')}</tr>" for cells in self.rows)
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p>{_escape(self.title)}</p>"
            f'<table class="dataframe"><thead><tr>{row(self.header, "th")}</tr></thead>'
            f"<tbody>{body}</tbody></table><p>{_escape(self.footer)}</p></div>"
        )


def summarize(fit: "Fit") -> Summary:
    """One row for each weight, with its standard error and its central 95% interval."""
    names = [_text(name) for name in fit.columns or [f"column {j}" for j in range(len(fit.alpha))]]
    classes = [_text(label) for label in fit.classes.tolist()]
    if fit.model == "softmax":
        labels: list[tuple[str, ...]] = [(label, name) for label in classes for name in names]
        subject = f"{len(classes)} classes (weights sum to zero over them)"
    else:
        labels = [(name,) for name in names]
        subject = f"{classes[1]} against {classes[0]}"
    rows = tuple(
        (*label, *(f"{x:#.4g}".rstrip(".") for x in (w, s, w - Z_95 * s, w + Z_95 * s)))
        for label, w, s in zip(labels, fit.weights.flat, fit.standard_errors.flat, strict=True)
    )
    low, high = fit.alpha.min(), fit.alpha.max()
    prior = f"alpha = {low:g}" if low == high else f"alpha from {low:g} to {high:g}"
    footer = f"log-likelihood {fit.log_likelihood:.3f}, BIC {fit.bic:.3f}"
    if low > 0:
        footer += f", log evidence {fit.log_evidence():.3f}"
    return Summary(
        f"{fit.model.capitalize()} model for {subject}: N = {fit.n_rows:,.10g}, "
        f"{prior if high > 0 else 'flat prior'}",
        (*("class", "feature")[-len(labels[0]) :], "weight", "std. error", "2.5%", "97.5%"),
        rows,
        len(labels[0]),
        footer,
    )


def _text(name: Any) -> str:
    """A name with its control characters spelt out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(name))


def _escape(text: str) -> str:
    """Text that neither the browser nor MathJax, which reads $ and \\, takes for markup."""
    return html.escape(text).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
