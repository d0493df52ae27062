#!/usr/bin/env python3
"""`mview watch` beside the stock shell, which has not loaded mview and waits one second at most."""

import json
import os
import signal
import subprocess
import unittest

from tool import SALES, SHELL, ToolTest, add_orders

ROUNDS = 3000 if os.environ.get("MVIEW_SOAK") else 100


class WatchTest(ToolTest):
    def stop(self, watcher: "subprocess.Popen[str]") -> list[str]:
        watcher.send_signal(signal.SIGTERM)
        output, errors = watcher.communicate()
        self.assertEqual((watcher.returncode, errors), (0, ""))
        return [json.loads(line)["event"] for line in output.splitlines()]

    def all_are_fresh(self) -> bool:
        return {view["state"] for view in self.rows("list")} == {"fresh"}

    def write_while_watched(self, journal_mode: str) -> None:
        self.shell(f"PRAGMA journal_mode = {journal_mode}")
        self.create_sales("with_data=deferred")
        watcher = self.start("watch", "--json")
        self.wait_until(self.all_are_fresh)
        script = "".join(
            f"{add_orders(130)}\n"
            f"UPDATE orders SET cents = cents + 1 WHERE id = {turn * 37 + 1};\n"
            f"DELETE FROM orders WHERE id = {turn * 53 + 2};\n"
            + (".shell sleep 0.05\n" if turn % 10 == 0 else "")
            for turn in range(ROUNDS)
        )
        subprocess.run([*SHELL, self.db], input=script, text=True, check=True)
        self.assertEqual(self.shell("SELECT count(*) n FROM orders"), [{"n": 1000 + 129 * ROUNDS}])
        self.wait_until(self.all_are_fresh)
        self.assertIn("refreshed", self.stop(watcher))
        self.assert_sales_are_sound()

    def test_no_write_fails_with_a_rollback_journal(self) -> None:
        self.write_while_watched("DELETE")

    def test_no_write_fails_with_wal(self) -> None:
        self.write_while_watched("WAL")

    def test_tunes_unattended(self) -> None:
        workload = self.folder / "dashboard.sql"
        workload.write_text(SALES)
        watcher = self.start("watch", "--tune", workload, "--every", "200ms", "--json")
        self.wait_until(self.all_are_fresh)
        self.assertIn("created", self.stop(watcher))
        self.assertEqual([row["used"] for row in self.rows("query", "--why", SALES)], [1])


if __name__ == "__main__":
    unittest.main()
