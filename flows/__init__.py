"""Prefect flows: the shape of the DAG."""
