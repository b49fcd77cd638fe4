"""Copied into the judge's sandbox, to run on the project's Python (3.9 or later) beside the frozen tests."""
