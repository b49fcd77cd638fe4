"""Known-bad code."""
