"""Driving a coding agent until the frozen tests pass."""
