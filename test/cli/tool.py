"""What the tests of the command-line tool share: a small shop, and ways to run programs on it."""

import json
import os
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

TOOL = Path(os.environ.get("MVIEW_BUILD", "build")).resolve() / "bin" / "mview"
SHELL = ["sqlite3", "-init", os.devnull, "-bail", "-cmd", ".timeout 1000"]
SALES = "SELECT product, count(*) AS n, sum(cents) AS cents FROM orders GROUP BY product"
PATIENCE_SECONDS = 60

Rows = list[dict[str, Any]]


def add_orders(count: int) -> str:
    """One order every ten minutes from 2024-03-01, going on after those that exist."""
    return f"""
        INSERT INTO orders(ts, product, cents)
        SELECT datetime('2024-03-01', (n * 10) || ' minutes'), 'product ' || (n % 3), n % 700
        FROM (SELECT value + (SELECT coalesce(max(id), 0) FROM orders) AS n
              FROM generate_series(0, {count - 1}));"""


class ToolTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.db = self.folder / "shop.db"
        self.shell(
            "CREATE TABLE orders(id INTEGER PRIMARY KEY, ts TEXT, product TEXT, cents INTEGER);"
            + add_orders(1000)
        )

    def shell(self, sql: str) -> Rows:
        """Runs SQL in the stock shell, which has not loaded mview."""
        output = subprocess.check_output([*SHELL, "-json", self.db, sql], text=True)
        rows: Rows = json.loads(output or "[]")
        return rows

    def tool(self, *words: str | Path, **options: Any) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            [TOOL, *words],
            capture_output=True,
            encoding="utf-8",
            cwd=self.folder,
            timeout=PATIENCE_SECONDS,
            **options,
        )

    def start(self, *words: str | Path, **options: Any) -> "subprocess.Popen[str]":
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen([TOOL, self.db, *words], encoding="utf-8", **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def output(self, *words: str | Path, **options: Any) -> str:
        result = self.tool(self.db, *words, **options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def rows(self, *words: str | Path) -> Rows:
        rows: Rows = json.loads(self.output(*words, "--json"))
        return rows

    def assert_fails(self, code: int, fragment: str, *words: str | Path) -> None:
        result = self.tool(*words)
        self.assertEqual((result.returncode, result.stdout), (code, ""), result.stderr)
        self.assertRegex(result.stderr, "^mview: (?!mview: )")
        self.assertIn(fragment, result.stderr)

    def create_sales(self, *options: str) -> None:
        self.output("create", "sales", SALES, "time=ts", "shard_rows=100", *options)

    def assert_sales_are_sound(self) -> None:
        self.assertEqual(self.rows("query", "SELECT * FROM sales"), self.shell(SALES))
        self.assertIn("materialized", [row["piece"] for row in self.rows("explain", "sales")])
        self.assertEqual(self.rows("check"), [])

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.02)
