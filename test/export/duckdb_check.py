"""Merges exports with DuckDB, and checks how a folder is kept up."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any

import fleet
from fleet import TOOL, Rows, shell, tool

SUMS = "SELECT count(*) AS rows, sum(n) AS n FROM t"


def duckdb(folder: Path, sql: str) -> "subprocess.CompletedProcess[str]":
    words = ["duckdb", "-init", os.devnull, "-bail", "-json"]
    return subprocess.run(words, input=sql, cwd=folder, capture_output=True, encoding="utf-8")


class DuckTest(fleet.FleetTest):
    def merge(self) -> Rows:
        result = duckdb(self.out, (self.out / "_merge.duckdb.sql").read_text(encoding="utf-8"))
        self.assertEqual(result.returncode, 0, result.stderr)
        rows: Rows = json.loads(result.stdout)
        return rows


class DuckMerging(DuckTest, fleet.Merging):
    pass


class Keeping(DuckTest):
    def setUp(self) -> None:
        super().setUp()
        tool(self.whole, "create", "v", SUMS, "time=ts", "shard_rows=500")
        self.words: list[str | Path] = [self.whole, "export", "v", self.out]

    def export(self, *more: str) -> tuple[int, int]:
        report = tool(*self.words, *more)[0]
        return report["written"], report["removed"]

    def assert_refused(self, fragment: str, *words: str | Path, **options: Any) -> None:
        result = subprocess.run([TOOL, *words], capture_output=True, text=True, **options)
        self.assertEqual(result.returncode, 1)
        self.assertIn(fragment, result.stderr)

    def test_only_changed_days_are_written(self) -> None:
        self.assertEqual(self.export(), (4, 0))
        file = self.out / "source=whole/day=2024-03-01/partials.parquet"
        inode = file.stat().st_ino
        tool(self.whole, "retire", "t", "2024-03-02")
        self.assertEqual(self.export(), (0, 0))
        shell(self.whole, "UPDATE t SET ts = ts - 86400 WHERE ts >= unixepoch('2024-03-03')")
        self.assertEqual(self.export(), (1, 1))
        self.assertEqual(file.stat().st_ino, inode)
        self.assertEqual(self.merge()[0]["rows"], 9000)

    def test_killed_and_simultaneous_exports_count_each_row_once(self) -> None:
        self.export()
        for patience in (0.02, 0.06, 0.15, 0.3):
            shell(self.whole, "UPDATE t SET ts = ts + 86400")
            with subprocess.Popen([TOOL, *self.words], stdout=subprocess.DEVNULL) as process:
                try:
                    process.wait(patience)
                except subprocess.TimeoutExpired:
                    process.kill()
            self.assertEqual(self.merge()[0]["rows"], 9000)
        shell(self.whole, "DELETE FROM t WHERE id % 2")
        both = [subprocess.Popen([TOOL, *self.words], stdout=subprocess.DEVNULL) for _ in range(2)]
        self.assertEqual([process.wait() for process in both], [0, 0])
        self.assert_merges_to(tool(self.whole, "query", SUMS))

    def test_source_names_stay_text_and_an_empty_view_merges(self) -> None:
        shell(self.whole, "DELETE FROM t WHERE id > 1")
        names = ["../a b='é*%41", "NULL"]
        for name in names:
            self.export("--source", name)
        sources = duckdb(self.out, "SELECT source FROM 'source=*/*/*.parquet' ORDER BY 1")
        self.assertEqual([row["source"] for row in json.loads(sources.stdout)], names)
        shell(self.whole, "DELETE FROM t")
        for name in names:
            self.export("--source", name)
        self.assert_merges_to([{"rows": 0, "n": None}])

    def test_refusals_leave_the_export_as_it_was(self) -> None:
        self.export()
        expected = tool(self.whole, "query", SUMS)
        self.assert_refused("count twice", *self.words, "--source", "again")
        (self.folder / "other").mkdir()
        namesake = shutil.copy(self.whole, self.folder / "other")
        self.assert_refused("--source", namesake, *self.words[1:])
        tool(self.whole, "create", "w", SUMS + " WHERE n > 0", "time=ts")
        self.assert_refused("same view definition", self.whole, "export", "w", self.out)
        shell(self.whole, "INSERT INTO t(ts) VALUES (0)")
        self.assert_refused("needs the program duckdb", *self.words, env={"PATH": str(self.folder)})
        self.assert_merges_to(expected)

    def test_a_copied_source_of_another_type_fails_until_the_next_export(self) -> None:
        self.export()
        other = Path(shutil.copy(self.whole, self.folder / "other.db"))
        shell(other, "DELETE FROM t; INSERT INTO t(ts, n) VALUES (0, 0.5)")
        tool(other, "export", "v", self.folder / "apart")
        shutil.copytree(self.folder / "apart/source=other", self.out / "source=other")
        with self.assertRaisesRegex(AssertionError, "was not written for"):
            self.merge()
        self.export()
        self.assertEqual(self.merge()[0]["n"], tool(self.whole, "query", SUMS)[0]["n"] + 0.5)


if __name__ == "__main__":
    unittest.main(verbosity=2)
