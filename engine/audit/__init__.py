"""Operator mutants, and how many of them a set of tests kills."""
