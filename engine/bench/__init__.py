"""Measures ways of writing tests against variants and oracles that no role sees."""
