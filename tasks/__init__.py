"""Prefect tasks: a cache key and one call into the engine."""
