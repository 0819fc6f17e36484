"""A line as LaTeX, and a derivation as Markdown, HTML and text."""
