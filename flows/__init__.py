"""Prefect flows: the shape of the DAG."""

from ..engine.base.system import require_unix

require_unix()
