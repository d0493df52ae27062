"""A connection whose queries go through the rewriter.

A route is asked for at each execution, because any connection may have changed the schema since
the last. The same query gets the same routed text, so Python's statement cache keeps it prepared.
"""

import re
import sqlite3
from time import monotonic
from typing import Any, Optional

from .loading import load

SPACE = r"(?:\s|--[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*"
QUERY = re.compile(SPACE + r"(?:select|with)\b.*?from", re.I | re.S)
COMPOUND = re.compile(r"\b(?:union|intersect|except)\b", re.I)

# Blobs pass by the application's text_factory. Python reads a row ahead, so the second row keeps
# this statement's read transaction open for the routed query: no schema can change in between.
REWRITE = """SELECT CAST(nullif(mview_rewrite(?1), ?1) AS BLOB), CAST('a' AS BLOB)
             UNION ALL SELECT NULL, (SELECT 1 FROM sqlite_master)"""
ENCODINGS = {b"a": "utf-8", b"a\0": "utf-16-le", b"\0a": "utf-16-be"}

# A statement that had no route and was quick anyway runs as it is for a while.
QUICK_SECONDS = 0.001
PASS_SECONDS = 1.0
MOST_PASSES = 1024


def has_converters(cursor: sqlite3.Cursor, sql: str, parameters: Any) -> bool:
    """Whether Python converts any result column. The query does not run.

    A compound has the declared types of its first SELECT. A converter is handed the same bytes for
    1 and x'31', so these stay apart only in a column that has none.
    """
    empty = f"SELECT * FROM ({sql.rstrip().rstrip(';')}\n) WHERE 0"
    count = len(cursor.execute(empty, parameters).description)
    probes = "".join(f" UNION ALL SELECT {', '.join([value] * count)}" for value in ("1", "x'31'"))
    try:
        return cursor.execute(empty + probes, parameters).fetchall() != [
            (1,) * count,
            (b"1",) * count,
        ]
    except Exception:  # a converter may raise anything
        return True


class Cursor(sqlite3.Cursor):
    """A cursor of a `Connection`. Derive cursor classes from this one to keep the routing."""

    def execute(self, sql: str, parameters: Any = (), /) -> "Cursor":
        connection = self.connection
        if not isinstance(connection, Connection) or type(sql) is not str:
            return super().execute(sql, parameters)
        start = monotonic()
        passes = connection._passes
        if passes.get(sql, 0.0) > start:
            return super().execute(sql, parameters)
        if QUERY.match(sql) and self._execute_routed(connection, sql, parameters):
            return self
        super().execute(sql, parameters)
        may_add_views = "mview" in sql.lower()
        if may_add_views or len(passes) >= MOST_PASSES:
            passes.clear()
        if not may_add_views and monotonic() - start < QUICK_SECONDS:
            passes[sql] = start + PASS_SECONDS
        return self

    def _execute_routed(self, connection: "Connection", sql: str, parameters: Any) -> bool:
        if connection._has_authorizer or "\0" in sql:
            return False
        asking = sqlite3.Cursor(connection)
        try:
            routed = connection._route(asking, sql, parameters)
            if routed:
                super().execute(routed, parameters)
            return bool(routed)
        except (sqlite3.Error, UnicodeError) as error:
            # Any other error must come from the query as the application wrote it.
            if str(error) == "interrupted":
                raise
            return False
        finally:
            asking.close()


class Connection(sqlite3.Connection):
    """For `sqlite3.connect(path, factory=sqlite_mview.Connection)`."""

    def __init__(
        self, database: Any, timeout: float = 5.0, detect_types: int = 0, *more: Any, **named: Any
    ) -> None:
        if more:
            super().__init__(database, timeout, detect_types, *more, **named)
        else:
            super().__init__(database, timeout=timeout, detect_types=detect_types, **named)
        self._passes: dict[str, float] = {}
        self._converts = bool(detect_types & sqlite3.PARSE_DECLTYPES)
        self._has_authorizer = False
        try:
            load(self)
        except BaseException:
            self.close()
            raise

    def cursor(self, factory: Any = Cursor) -> Any:
        return super().cursor(factory)

    def execute(self, sql: str, parameters: Any = (), /) -> Cursor:
        return self._new_cursor().execute(sql, parameters)

    def executescript(self, script: str, /) -> sqlite3.Cursor:
        self._passes.clear()
        return self._new_cursor().executescript(script)

    def set_authorizer(self, authorizer_callback: Any) -> None:
        """An authorizer judges the tables and columns that a query names, so it stops routing."""
        super().set_authorizer(authorizer_callback)
        self._has_authorizer = authorizer_callback is not None

    def _new_cursor(self, factory: Any = Cursor) -> Cursor:
        """As in sqlite3, the shortcuts do not go through a subclass's cursor()."""
        cursor: Cursor = super().cursor(factory)
        return cursor

    def _route(self, asking: sqlite3.Cursor, sql: str, parameters: Any) -> Optional[str]:
        """`asking` holds the read transaction until it is closed."""
        text, letter = asking.execute(REWRITE, (sql,)).fetchone()
        if text is None:
            return None
        routed: str = text.decode(ENCODINGS[letter])
        # Routed columns lose their declared types. In a subquery, a compound has its last SELECT's.
        if self._converts and (
            COMPOUND.search(sql)
            or any(has_converters(sqlite3.Cursor(self), each, parameters) for each in (sql, routed))
        ):
            return None
        return routed
