"""Releasing and grading the problem sets: `python -m booktools.homework --help`."""


class HomeworkError(Exception):
    """Something that the instructor can put right. The message says what, and how."""
