"""Drafting a spec from code that has none."""
