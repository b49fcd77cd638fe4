"""Runs each requirement's tests on the project's code."""
