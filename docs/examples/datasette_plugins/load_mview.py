"""Serves a read-only file with its views:

    datasette --immutable shop.db --plugins-dir datasette_plugins

A custom query can then take its window from a form:

    SELECT * FROM sales(:from, :to)
"""

import sqlite3

import sqlite_mview
from datasette import hookimpl


@hookimpl
def prepare_connection(conn: sqlite3.Connection) -> None:
    sqlite_mview.load(conn)
