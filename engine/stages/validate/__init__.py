"""Deciding which tests to trust, and what they show."""
