#!/usr/bin/env python3
"""The life of a view, from create to uninstall."""

import os
import pty
import signal
import subprocess
import termios
import unittest

from tool import SALES, SHELL, ToolTest, add_orders


class ManageTest(ToolTest):
    def test_creates_lists_alters_and_drops(self) -> None:
        self.assertEqual(self.output("list"), "No views.\n")
        self.create_sales()
        self.assert_sales_are_sound()
        self.assertRegex(self.output("list"), r"sales +orders +aggregate +fresh +100%")
        self.assertEqual(self.rows("list", "other%"), [])
        self.assertGreaterEqual(len(self.rows("shards", "sales")), 10)
        self.output("alter", "sales", "upkeep=manual", "comment='tea, mostly'")
        self.assertIn("tea, mostly", self.output("describe", "sales"))
        self.assertIn(SALES, self.output("describe", "SALES"))
        self.output("drop", "sales")
        self.assertEqual(self.rows("list"), [])

    def test_names_stay_names(self) -> None:
        name = "it's \"odd\"; 100%"
        self.output("create", name, "-", input=SALES + ";\n")
        for command in ("describe", "refresh", "check", "rebuild", "explain"):
            self.output(command, name)
        self.assertEqual(self.rows("uninstall"), [{"dropped": name}])

    def test_a_failure_changes_nothing(self) -> None:
        self.create_sales()
        before = self.db.read_bytes()
        self.assert_fails(1, "random", self.db, "create", "v", "SELECT sum(random()) FROM orders")
        self.assert_fails(1, "tiem", self.db, "create", "v", SALES, "tiem=ts")
        self.assert_fails(1, "orders", self.db, "drop", "sales", "orders")
        for command in ("describe", "shards", "explain", "check", "refresh", "rebuild", "drop"):
            self.assert_fails(1, "salse", self.db, command, "salse")
        self.assertEqual(self.db.read_bytes(), before)

    def test_explain_draws_the_pieces(self) -> None:
        self.create_sales()
        self.shell(add_orders(50))
        window = ("explain", "sales", "2024-03-01 11:22", "-")
        self.assertEqual(sum(row["rows"] for row in self.rows(*window)), 1050 - 69)
        self.assertRegex(
            self.output(*window),
            r"\npartial_bucket +P\.+  3 rows\nbuckets +B+\.+  \d+ rows\n"
            r"materialized +\.+M+\.+  \d+ rows\nraw +\.+R+  50 rows\n$",
        )
        self.assertEqual(sum(row["rows"] for row in self.rows("explain", "sales", "-1", "3600")), 0)
        self.assert_fails(2, "date or a number", self.db, "explain", "sales", "2024")
        self.assert_fails(1, "yesterday", self.db, "explain", "sales", "yesterday")

    def test_check_exits_with_3_until_a_rebuild(self) -> None:
        self.create_sales()
        unseen = [".dbconfig enable_trigger off", "UPDATE orders SET cents = -1 WHERE id = 5"]
        subprocess.check_output([*SHELL, self.db, *unseen])
        result = self.tool(self.db, "check")
        self.assertEqual(result.returncode, 3)
        self.assertIn("sales", result.stdout)
        self.output("rebuild", "sales")
        self.assert_sales_are_sound()

    def test_uninstall_restores_the_schema_and_erases_the_partials(self) -> None:
        schema = "SELECT * FROM sqlite_master"
        before = self.shell(schema)
        self.create_sales()
        self.output("create", "total", "SELECT count(*) AS n FROM orders")
        [newest] = self.shell("SELECT max(id), hex(data) AS data FROM _mview_blocks")
        checksum = bytes.fromhex(newest["data"])[-8:]
        self.assertTrue(checksum in self.db.read_bytes())
        self.assertEqual(len(self.rows("uninstall")), 2)
        self.assertEqual(self.shell(schema), before)
        self.assertFalse(checksum in self.db.read_bytes())
        self.assertEqual(self.shell("PRAGMA integrity_check"), [{"integrity_check": "ok"}])
        self.assertEqual(self.rows("uninstall"), [])

    def test_retired_history_stops_drop_and_uninstall(self) -> None:
        self.create_sales()
        whole = self.shell(SALES)
        self.assert_fails(2, "date or a number", self.db, "retire", "orders", "20240303")
        self.output("retire", "orders", "2024-03-03")
        self.assertEqual(self.shell("SELECT min(ts) ts FROM orders"), [{"ts": "2024-03-03 00:00:00"}])
        self.output("create", "later", "SELECT count(*) AS n FROM orders")
        self.assert_fails(1, "discard_history", self.db, "drop", "sales")
        self.assert_fails(1, "discard_history", self.db, "uninstall")
        self.assertEqual(len(self.rows("list")), 2)
        self.assertEqual(self.rows("query", "SELECT * FROM sales"), whole)
        self.output("alter", "sales", "discard_history=true")
        self.assertEqual(len(self.rows("uninstall")), 2)


class RefreshTest(ToolTest):
    def test_catches_up(self) -> None:
        self.create_sales()
        self.shell(add_orders(950))
        self.assertEqual(self.rows("list")[0]["state"], "behind")
        self.assertEqual(
            self.rows("refresh"), [{"name": "sales", "shards_built": 10, "shards_left": 0}]
        )
        self.assertEqual(self.rows("list")[0]["state"], "fresh")
        self.assert_sales_are_sound()

    def test_a_broken_view_does_not_hold_up_the_others(self) -> None:
        self.shell("CREATE TABLE gone(x)")
        self.output("create", "broken", "SELECT count(*) AS n FROM gone")
        self.create_sales("with_data=deferred")
        self.shell("DROP TABLE gone")
        result = self.tool(self.db, "refresh")
        self.assertEqual(result.returncode, 1)
        self.assertIn("gone", result.stderr)
        self.assertEqual(self.rows("list", "sales")[0]["state"], "fresh")

    def test_shows_a_bar_on_a_terminal_and_keeps_its_work_when_interrupted(self) -> None:
        self.shell(add_orders(20000))
        self.create_sales("with_data=deferred")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        # With the terminal's output stopped, the tool cannot get past drawing its first bar.
        termios.tcflow(terminal, termios.TCOOFF)
        process = self.start("refresh", stderr=terminal)
        self.wait_until(lambda: self.rows("list")[0]["progress"] > 0)
        process.send_signal(signal.SIGINT)
        termios.tcflow(terminal, termios.TCOON)
        self.assertEqual(process.wait(), 130)
        self.assertIn(b"interrupted", os.read(screen, 4096))
        self.assertLess(self.rows("list")[0]["progress"], 1)
        self.assert_sales_are_sound()
        self.assertEqual(self.start("refresh", stderr=terminal).wait(), 0)
        self.assertRegex(os.read(screen, 4096), rb"\[#* *\] \d+ of \d+ shards")
        self.assertEqual(self.rows("list")[0]["progress"], 1)
        os.close(terminal)


if __name__ == "__main__":
    unittest.main()
