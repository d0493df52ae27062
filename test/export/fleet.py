"""A table split over several databases, and the checks that each engine's merge must pass."""

import json
import math
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

TOOL = Path(os.environ.get("MVIEW_BUILD", "build")).resolve() / "bin" / "mview"
Rows = list[dict[str, Any]]

# The rows with id % 3 = 0 have nothing but NULL in `loose`, so one source knows none of its types.
READINGS = """
    CREATE TABLE t(id INTEGER PRIMARY KEY, ts, name TEXT COLLATE NOCASE, loose, n INTEGER, x REAL);
    INSERT INTO t SELECT value,
      CASE WHEN value % 97 THEN 1709251200 + value * 25 END,
      json_extract('["tea", "TEA", "Éa", "éa", "it''s", null]', '$[' || (value % 7 % 6) || ']'),
      CASE WHEN value % 3 THEN CASE value % 7 WHEN 0 THEN 1 WHEN 1 THEN 1.0 WHEN 2 THEN 2.5
        WHEN 3 THEN '12 cm' WHEN 4 THEN '' WHEN 5 THEN 9007199254740993 END END,
      CASE WHEN value % 7 <> 4 THEN value * 7919 % 1000 - 300 END,
      1e9 + value % 13 / 8.0
    FROM generate_series(1, 9000);"""

EVERY_AGGREGATE = """SELECT lower(name) || '' AS "a ""name""; `x`", count(*) AS "rows",
    count(n), sum(n), total(n), avg(x), sum(x), sum(n) FILTER (WHERE n > 600) AS high,
    min(n), max(x), arg_min(id, n), last(n, x), var_samp(x), stddev_pop(n),
    count(DISTINCT n), sum(DISTINCT n), avg(DISTINCT x), approx_count_distinct(n),
    approx_percentile(n, 0.5), approx_percentile(n, 0.07) FROM t GROUP BY 1"""

FLIGHTS = """SELECT carrier, origin, count(*) AS n, sum(distance) AS miles, avg(dep_delay) AS delay,
    min(arr_delay) AS best, max(dest) AS last_dest, count(DISTINCT dest) AS places,
    arg_max(tailnum, dep_delay) AS latest, stddev_samp(air_time) AS spread,
    approx_count_distinct(tailnum) AS planes, approx_count_distinct(id) AS about,
    approx_percentile(dep_delay, 0.95) AS p95 FROM flights GROUP BY carrier, origin"""


def shell(database: Path, sql: str) -> None:
    subprocess.run(["sqlite3", "-init", os.devnull, "-bail", database, sql], check=True)


def tool(*words: str | Path) -> Rows:
    rows: Rows = json.loads(subprocess.check_output([TOOL, *words, "--json"]))
    return rows


def agree(merged: Any, expected: Any) -> bool:
    """A column of mixed types is merged as text, and a decimal may be printed as text."""
    if merged is None or expected is None or isinstance(expected, str):
        return bool(merged == expected)
    if isinstance(expected, int) and not isinstance(merged, float) and "." not in str(merged):
        return int(merged) == expected
    return math.isclose(float(merged), expected, rel_tol=1e-11)


class FleetTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.out = self.folder / "it's an export"
        self.whole = self.folder / "whole.db"
        shell(self.whole, READINGS)

    def merge(self) -> Rows:
        raise NotImplementedError

    def assert_merges_to(self, expected: Rows) -> None:
        merged = self.merge()
        self.assertEqual(len(merged), len(expected), merged)
        for row, wanted in zip(merged, expected):
            self.assertEqual(list(row), list(wanted))
            for name, value in wanted.items():
                self.assertTrue(agree(row[name], value), f"{name}: {row} is not {wanted}")

    def export_parts(self, select: str, count: int, table: str = "t") -> None:
        """Each part has built shards, a changed one and a tail."""
        for part in range(count):
            database = self.folder / f"part {part}.db"
            copy = f"INSERT INTO {table} SELECT * FROM w.{table} WHERE id % {count} = {part}"
            attach = f"ATTACH '{self.whole}' AS w;"
            schema = tool(self.whole, "query", "SELECT sql FROM sqlite_master WHERE name = ?", table)
            shell(database, f"{schema[0]['sql']}; {attach} {copy} AND id % 5000 <> 77 AND id < 8500")
            option = "shard_rows=500" if table == "t" else "time_bucket=1mo"
            tool(database, "create", "v", select, "time=ts", option)
            shell(database, f"{attach} {copy} AND (id % 5000 = 77 OR id >= 8500)")
            if table != "t":
                tool(database, "refresh")
            self.assertIn("materialized", [row["piece"] for row in tool(database, "explain", "v")])
            tool(database, "export", "v", self.out)

    def check(self, select: str, count: int = 3, table: str = "t") -> None:
        self.export_parts(select, count, table)
        self.assert_merges_to(tool(self.whole, "query", select))


class Merging(FleetTest):
    def test_every_aggregate(self) -> None:
        self.check(EVERY_AGGREGATE)

    def test_mixed_types_and_a_large_sketch_without_groups(self) -> None:
        self.check("""SELECT min(loose), max(loose), sum(loose), count(DISTINCT loose),
            total(DISTINCT loose), count(DISTINCT name), first(id, loose), max(name),
            approx_count_distinct(id) FROM t""")

    def test_equal_keys_and_its_own_grain(self) -> None:
        self.check("SELECT count(*), sum(n) FROM t GROUP BY time_bucket('1d', ts), name, loose")

    @unittest.skipUnless(os.environ.get("FLIGHTS"), "FLIGHTS names no database")
    def test_flights_in_eight_databases(self) -> None:
        self.whole.write_bytes(Path(os.environ["FLIGHTS"]).read_bytes())
        self.check(FLIGHTS, 8, "flights")
