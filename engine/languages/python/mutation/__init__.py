"""Operator mutants of Python code: making them, running pytest on them, and reusing the results."""
