"""Builds, checks and grades the book. Used from a checkout; not part of the wheel."""
