"""Real-time materialized views for SQLite.

`load(connection)` adds mview to a connection. `sqlite3.connect(path, factory=Connection)` does
that too, and routes queries on base tables to the views that can answer them.
"""

from .loading import load, loadable_path
from .routing import Connection, Cursor

__all__ = ["Connection", "Cursor", "load", "loadable_path"]
