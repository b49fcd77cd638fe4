"""Copied into the sandbox, to run on the project's Python (3.9 or later) with only pytest to import."""
