"""The Python package, which must be installed. A plain connection is the oracle."""

import sqlite3
import tempfile
import time
import unittest
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unittest import mock

import sqlite_mview

SCHEMA = """
CREATE TABLE orders(id INTEGER PRIMARY KEY, ts INTEGER, product TEXT, paid FLAG, cents INTEGER);
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 2999)
INSERT INTO orders SELECT i, i * 20, 'thé ' || (i % 3), i % 2, i FROM n;
CREATE VIEW chosen AS SELECT * FROM orders WHERE paid;
"""
VIEW = """CREATE VIRTUAL TABLE sales USING mview(
  (SELECT product, paid, sum(cents) FROM orders GROUP BY 1, 2), time = ts, shard_rows = 500)"""
TOTALS = "SELECT product, sum(cents), count(*) AS n FROM orders GROUP BY product"
SINCE = "SELECT product, sum(cents) FROM orders WHERE ts >= {} AND product <> 'é' GROUP BY 1"


def outcome(db: sqlite3.Connection, sql: Any, parameters: Any) -> Any:
    try:
        cursor = db.execute(sql, parameters)
        return repr(cursor.fetchall()), cursor.description, cursor.rowcount, db.in_transaction
    except Exception as error:
        return repr(error), getattr(error, "sqlite_errorcode", None)


class Case(unittest.TestCase):
    def open(self, prelude: str = "", **options: Any) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = Path(folder.name, "shop.db")
        self.db = sqlite3.connect(path, factory=sqlite_mview.Connection, **options)
        self.db.executescript(f"{prelude}; PRAGMA synchronous = OFF; {SCHEMA} {VIEW}")
        self.plain = sqlite3.connect(path, **options)
        self.addCleanup(self.db.close)
        self.addCleanup(self.plain.close)

    def setUp(self) -> None:
        self.open()

    def same(self, sql: Any, parameters: Any = (), routed: Any = True) -> None:
        """`routed` is None where either is right."""
        ran: list[str] = []
        self.db.set_trace_callback(ran.append)
        found = outcome(self.db, sql, parameters)
        self.assertEqual(found, outcome(self.plain, sql, parameters))
        if routed is not None:
            last = [each for each in ran if not each.startswith("--")][-1]
            self.assertEqual("mview_route" in last, routed, last)


class Routing(Case):
    def test_queries_and_parameters(self) -> None:
        for _ in range(2):
            self.same(TOTALS)
            self.same(f" /* a * b */ -- c\n{TOTALS.lower()} ; ")
            self.same(f"WITH t AS ({TOTALS}) SELECT max(n) FROM t")
            self.same(SINCE.format("?"), [4000])
            self.same(SINCE.format("?"), (9000,))
            self.same(SINCE.format(":since"), {"since": 7201})
            self.same("SELECT cents FROM orders WHERE id = ?", (5,), routed=False)

    def test_cursors(self) -> None:
        class Mine(sqlite_mview.Cursor):
            pass

        expected = self.plain.execute(TOTALS).fetchall()
        mine: Any = Mine
        cursors = [self.db.cursor(), self.db.cursor(mine), self.db.execute("SELECT 1")]
        for cursor in cursors:
            self.assertIs(cursor.execute(TOTALS), cursor)
        self.assertEqual(list(zip(*cursors)), [(row,) * 3 for row in expected])
        used = self.db.execute("SELECT value FROM mview_stats WHERE metric = 'hits'").fetchall()
        self.assertEqual(used, [(3,)])

    def test_writes_and_transactions(self) -> None:
        self.same(TOTALS)
        self.plain.executescript("UPDATE orders SET cents = 1 WHERE id < 7")
        self.same(TOTALS)
        self.db.executemany("INSERT INTO orders(product, cents) VALUES (?, ?)", [("a", 4)] * 2)
        self.assertEqual(self.db.execute(TOTALS).fetchone(), ("a", 8, 2))
        self.db.rollback()
        self.same(TOTALS)

    def test_errors_are_those_of_the_original(self) -> None:
        self.plain.executescript("UPDATE orders SET cents = 1 << 62 WHERE id IN (2, 5, 8)")
        for sql, parameters in [
            (TOTALS, ()),
            (SINCE.format("?"), ()),
            (SINCE.format("?"), (1, 2)),
            (SINCE.format("?"), (object(),)),
            (SINCE.format("?"), (1 << 70,)),
            (SINCE.format(":since"), {}),
            (SINCE.format("nothing"), ()),
            (SINCE.format("9000") + "; SELECT 1", ()),
            (SINCE.format("9000") + "\0", ()),
            (SINCE.format("'\ud800'"), ()),
            (TOTALS + " ORDER BY 9", ()),
            (TOTALS.encode(), ()),
        ]:
            with self.subTest(sql=ascii(sql), parameters=parameters):
                self.same(sql, parameters, routed=None)

    def test_locked_and_closed(self) -> None:
        self.open(timeout=0)
        self.plain.execute("BEGIN EXCLUSIVE")
        self.assertRaisesRegex(sqlite3.Error, "^database is locked$", self.db.execute, TOTALS)
        self.plain.rollback()
        self.same(TOTALS)
        cursor = self.db.cursor()
        self.db.close()
        self.assertRaisesRegex(sqlite3.ProgrammingError, "closed database", cursor.execute, TOTALS)

    def test_an_interrupted_query_does_not_run_again(self) -> None:
        for steps in (1, 10, 100):
            once = iter([1])
            self.db.set_progress_handler(lambda: next(once, 0), steps)
            with self.assertRaisesRegex(sqlite3.OperationalError, "^interrupted$"):
                self.db.execute(TOTALS).fetchall()

    def test_schema_changes(self) -> None:
        sql = "SELECT product, count(*) FROM chosen GROUP BY 1"
        self.same(sql)
        redefine = "DROP VIEW chosen; CREATE VIEW chosen AS SELECT * FROM orders WHERE ts < 8000"
        self.plain.executescript(redefine)
        self.same(sql)
        self.db.execute("DROP TABLE sales")
        self.same(TOTALS, routed=False)
        self.db.execute(VIEW)
        self.same(TOTALS)
        for db in (self.db, self.plain):
            db.execute("CREATE TEMP TABLE orders AS SELECT 'x' AS product, 1 AS cents")
        self.same(TOTALS, routed=False)

    def test_no_schema_change_comes_between_rewriting_and_running(self) -> None:
        self.open(timeout=0)
        change = "DROP VIEW chosen"
        refusals = []

        class Meddler:
            def __conform__(_, protocol: object) -> int:
                refusals.append(outcome(self.plain, change, ())[0])
                return 0

        self.db.execute(SINCE.format("?"), (Meddler(),)).fetchall()
        self.assertEqual(refusals, ["OperationalError('database is locked')"])
        self.plain.execute(change)

    def test_a_view_from_another_connection_is_found(self) -> None:
        self.db.execute("DROP TABLE sales")
        with mock.patch("sqlite_mview.routing.monotonic", return_value=time.monotonic()) as clock:
            self.same(TOTALS, routed=False)
            sqlite_mview.load(self.plain)
            self.plain.execute(VIEW)
            self.same(TOTALS, routed=False)
            clock.return_value += 1.1
            self.same(TOTALS)

    def test_factories_and_encodings(self) -> None:
        for encoding in ("UTF-8", "UTF-16le", "UTF-16be"):
            self.open(f"PRAGMA encoding = '{encoding}'")
            for db in (self.db, self.plain):
                db.row_factory = lambda cursor, row: dict(zip(cursor.description, row))
                db.text_factory = lambda text: text[::-1]
            self.same(SINCE.format("?"), (50,))

    def test_converters(self) -> None:
        self.open(detect_types=sqlite3.PARSE_DECLTYPES)
        for converter in (lambda data: data == b"1", int, bytes, lambda data: 1 // 0):
            with mock.patch.dict(sqlite3.converters, FLAG=converter):
                self.same("SELECT paid AS p, sum(cents) FROM orders GROUP BY 1", routed=False)
                self.same("SELECT product, count(*) FROM orders WHERE paid = ? GROUP BY 1;", (1,))
        with mock.patch.dict(sqlite3.converters, TEXT=bytes, INTEGER=bytes, INT=bytes, NUM=bytes):
            self.same("SELECT paid, +product, sum(cents) FROM orders GROUP BY 1, 2", routed=None)

    def test_an_authorizer_still_hides_a_column(self) -> None:
        for db in (self.db, self.plain):
            db.set_authorizer(lambda *call: sqlite3.SQLITE_IGNORE if call[2] == "cents" else 0)
        self.same(TOTALS, routed=False)


class Loading(Case):
    def test_version(self) -> None:
        loaded = self.db.execute("SELECT mview_version()").fetchone()
        self.assertEqual(loaded, (version("sqlite-mview"),))

    def test_loading_stays_allowed_or_forbidden(self) -> None:
        load = "SELECT load_extension(?)", (sqlite_mview.loadable_path(),)
        self.assertRaisesRegex(sqlite3.Error, "not authorized", self.db.execute, *load)
        self.plain.enable_load_extension(True)
        sqlite_mview.load(self.plain)
        self.plain.load_extension(sqlite_mview.loadable_path())

    def test_a_python_that_cannot_load(self) -> None:
        with self.assertRaisesRegex(sqlite3.NotSupportedError, "cannot load SQLite extensions"):
            sqlite_mview.load(mock.Mock(spec=["execute"]))


if __name__ == "__main__":
    unittest.main()
