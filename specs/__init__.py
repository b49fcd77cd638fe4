"""Example projects with their specs."""
