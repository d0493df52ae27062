"""The benchmark: mview beside SQLite and DuckDB, with every answer checked."""
