"""The self-check that the problem sets use. It needs no nbgrader and no network."""

from logitbook.homework.selfcheck import SelfCheck

__all__ = ["SelfCheck"]
