"""Spec drift and test lag, read from git."""
