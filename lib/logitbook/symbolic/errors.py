"""The one error that a derivation raises."""


class DerivationError(ValueError):
    """A step is wrong, or could not be proved, or would be misread on the page."""
