"""Bayesian classification: the library that the book derives and checks."""
