"""Writing tests from a spec without seeing the code."""
