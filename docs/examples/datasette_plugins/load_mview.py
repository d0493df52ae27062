"""Serves a read-only file with its views:

    datasette --immutable shop.db --plugins-dir datasette_plugins

A view's page takes its window as filters, and a custom query takes it from a form:

    /shop/sales?window_from=2024-03-01&window_to=2024-04-01
    SELECT * FROM sales(:from, :to)
"""

import sqlite3
from typing import Any
from urllib.parse import parse_qsl, urlencode

import sqlite_mview
from datasette import hookimpl
from datasette.utils import tilde_decode

HIDDEN = "SELECT name FROM pragma_table_xinfo(?) WHERE hidden"


@hookimpl
def prepare_connection(conn: sqlite3.Connection) -> None:
    sqlite_mview.load(conn)


async def view_query(datasette: Any, path: str, query: str) -> str:
    """A table's page selects hidden columns too, and `bucket` is an error without a grain."""
    names = [tilde_decode(part.partition(".")[0]) for part in path.split("/")[1:]]
    if len(names) != 2 or names[0] not in datasette.databases:
        return query
    hidden = [row[0] for row in await datasette.databases[names[0]].execute(HIDDEN, names[1:])]
    if "window_fill" not in hidden:
        return query
    ours = [("_nosuggest", "1"), *(("_nocol", name) for name in hidden)]
    theirs = [pair for pair in parse_qsl(query, keep_blank_values=True) if pair not in ours]
    if "bucket" in hidden and any(name.startswith("window_grain") for name, _ in theirs):
        ours.remove(("_nocol", "bucket"))
    return urlencode(theirs + ours)


@hookimpl
def asgi_wrapper(datasette: Any) -> Any:
    def wrap(app: Any) -> Any:
        async def serve(scope: dict[str, Any], receive: Any, send: Any) -> None:
            if scope["type"] == "http":
                query = await view_query(datasette, scope["path"], scope["query_string"].decode())
                scope = {**scope, "query_string": query.encode()}
            await app(scope, receive, send)

        return serve

    return wrap
