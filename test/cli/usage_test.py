#!/usr/bin/env python3
"""Help, wrong usage, and databases that cannot be opened or written."""

import os
import re
import shutil
import sqlite3
import unittest
from contextlib import closing
from pathlib import Path
from typing import Any

from tool import SALES, TOOL, ToolTest

ROOT = Path(__file__).resolve().parents[2]
NOBODY = 65534


class UsageTest(ToolTest):
    def test_help_and_manuals_cover_every_command_and_option(self) -> None:
        commands = re.findall(r"^  ([a-z]+) ", self.tool("--help").stdout, re.MULTILINE)
        self.assertIn("uninstall", commands)
        page = (ROOT / "tools/cli/mview.1").read_text().replace("\\-", "-")
        guide = (ROOT / "docs/cli.md").read_text()
        for command in commands:
            text = self.tool(command, "--help").stdout
            self.assertIn(f"Usage: mview DB {command}", text)
            for name in [command, *re.findall(r"--[a-z]+", text)]:
                self.assertRegex(page, rf"\n\.B[IR]? \"?{name}\b")
                self.assertIn(f"`{name}", guide)

    def test_version(self) -> None:
        (row,) = self.rows("query", "SELECT mview_version() AS version")
        self.assertTrue(self.tool("--version").stdout.startswith(f"mview {row['version']} "))

    def test_wrong_usage_exits_with_2(self) -> None:
        self.assert_fails(2, "usage")
        self.assert_fails(2, "unknown command 'lsit'", self.db, "lsit")
        self.assert_fails(2, "the database comes first", "list", self.db)
        self.assert_fails(2, "too few", self.db, "drop")
        self.assert_fails(2, "too many", self.db, "uninstall", "sales")
        self.assert_fails(2, "unknown option --jsno", self.db, "list", "--jsno")
        self.assert_fails(2, "does not take --why", self.db, "list", "--why")
        self.assert_fails(2, "one of", self.db, "list", "--csv", "--json")
        self.assert_fails(2, "needs a value", self.db, "list", "--timeout")
        self.assert_fails(2, "seconds", self.db, "list", "--timeout=soon")
        self.assert_fails(2, "need --tune", self.db, "watch", "--every", "1m")
        self.assert_fails(2, "duration", self.db, "watch", "--tune", "--every", "often")

    def test_a_mistyped_path_creates_no_file(self) -> None:
        for words in (["list"], ["watch"], ["query", "SELECT 1"], ["create", "sales", SALES]):
            self.assert_fails(1, "cannot open shpo.db: No such file", "shpo.db", *words)
        self.assert_fails(1, "cannot open", "file:shpo.db?mode=rwc", "list")
        self.assert_fails(1, "not the path", "", "list")
        self.assertEqual(os.listdir(self.folder), ["shop.db"])

    def test_names_a_file_that_it_cannot_use(self) -> None:
        (self.folder / "notes.txt").write_text("not a database, though long enough\n" * 9)
        self.assert_fails(1, "notes.txt: file is not a database", "notes.txt", "list")
        self.assert_fails(1, "missing.so", self.db, "list", "--load", "./missing.so")

    def test_a_locked_database_exits_with_4(self) -> None:
        self.create_sales()
        with closing(sqlite3.connect(self.db)) as other:
            other.execute("BEGIN IMMEDIATE")
            self.assert_fails(4, "locked", self.db, "drop", "sales", "--timeout", "0.05")
            self.assertEqual(len(self.rows("list")), 1)

    def test_read_commands_work_on_a_read_only_file(self) -> None:
        self.create_sales()
        options: dict[str, Any] = {}
        if os.geteuid() == 0:  # root may write any file
            options = {"user": NOBODY, "executable": shutil.copy(TOOL, self.folder)}
        self.db.chmod(0o444)
        self.folder.chmod(0o555)
        for words in (
            ["list"],
            ["describe", "sales"],
            ["shards", "sales"],
            ["explain", "sales"],
            ["check"],
            ["query", SALES],
            ["query", "--why", SALES],
            ["advise"],
        ):
            self.assertTrue(self.output(*words, **options))
        result = self.tool(self.db, "drop", "sales", **options)
        self.assertEqual(result.returncode, 1)
        self.assertIn("readonly", result.stderr)


if __name__ == "__main__":
    unittest.main()
