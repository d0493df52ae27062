"""Serves a read-only file with its views:

    datasette --immutable shop.db --plugins-dir datasette_plugins

A view's page takes its window as filters, and a custom query takes it from a form:

    /shop/sales?window_from=2024-03-01&window_to=2024-04-01
    SELECT * FROM sales(:from, :to)
"""

import sqlite3
from typing import Optional

import sqlite_mview
from datasette import hookimpl
from datasette.app import Datasette
from datasette.database import Database


class WithViews(Database):
    """Shows each of mview's views as an SQL view. As a table, its page would select the hidden
    columns, of which `bucket` is an error without a grain, and would turn pages by rowid."""

    async def is_mview(self, table: str) -> bool:
        columns = await self.table_column_details(table)
        return any(column.hidden and column.name == "window_fill" for column in columns)

    async def table_columns(self, table: str) -> list[str]:
        if not await self.is_mview(table):
            return await super().table_columns(table)
        return [each.name for each in await self.table_column_details(table) if not each.hidden]

    async def get_view_definition(self, view: str) -> Optional[str]:
        if await self.is_mview(view):
            return await self.get_table_definition(view)
        return await super().get_view_definition(view)


@hookimpl
def prepare_connection(conn: sqlite3.Connection) -> None:
    sqlite_mview.load(conn)


@hookimpl
def startup(datasette: Datasette) -> None:
    for database in datasette.databases.values():
        database.__class__ = WithViews
