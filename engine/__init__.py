"""All the logic, free of Prefect and DuckDB."""
