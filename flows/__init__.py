"""Prefect flows: the shape of the DAG."""

from ..engine.system import require_unix

require_unix()
