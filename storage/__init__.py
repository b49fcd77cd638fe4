"""The DuckDB record and the journal that feeds it."""
