"""Asking models, within a budget."""
