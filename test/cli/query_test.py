#!/usr/bin/env python3
"""The query command, the three forms of output, and the advisor's commands."""

import csv
import io
import unittest

from tool import SALES, ToolTest

ODD_VALUES = """SELECT 'a,"b"' || char(10) || '\\' AS "te""xt", '' AS empty, NULL AS absent,
                       0.1 + 0.2 AS real, 9223372036854775807 AS big, x'00ff' AS blob"""


class OutputTest(ToolTest):
    def test_json_keeps_every_value(self) -> None:
        (row,) = self.rows("query", ODD_VALUES + ", -1e999 AS low, CAST(x'41ff' AS TEXT) AS bad")
        self.assertEqual(list(row)[0], 'te"xt')
        self.assertEqual(
            list(row.values()),
            ['a,"b"\n\\', "", None, 0.1 + 0.2, 2**63 - 1, "x'00ff'", float("-inf"), "A\ufffd"],
        )

    def test_csv_keeps_every_value(self) -> None:
        text = self.output("query", ODD_VALUES, "--csv")
        self.assertIn(',"",,', text)
        header, row = csv.reader(io.StringIO(text))
        self.assertEqual(header[0], 'te"xt')
        self.assertEqual(row, ['a,"b"\n\\', "", "", repr(0.1 + 0.2), str(2**63 - 1), "x'00ff'"])

    def test_a_table_lines_up_and_hides_control_characters(self) -> None:
        sql = "SELECT '日本' AS name, 5 AS n UNION ALL SELECT char(27) || 'é', 100"
        self.assertEqual(
            self.output("query", sql), "name     n\n-----  ---\n日本     5\n\\x1bé  100\n"
        )

    def test_results_of_no_rows_and_of_many(self) -> None:
        self.assertEqual(self.rows("query", "SELECT 1 WHERE 0"), [])
        self.assertEqual(self.output("query", "SELECT 1 AS n WHERE 0", "--csv"), "n\n")
        many = "SELECT a.id FROM orders a, orders b WHERE b.id <= 21"
        self.assertEqual(len(self.rows("query", many)), 21000)


class QueryTest(ToolTest):
    def test_goes_through_a_view(self) -> None:
        self.create_sales()
        self.assertEqual(self.rows("query", SALES), self.shell(SALES))
        hits = "SELECT value FROM mview_stats WHERE metric = 'hits'"
        self.assertTrue(self.output("query", f"{SALES}; {hits}", "--csv").endswith("value\n1\n"))
        (verdict,) = self.rows("query", "--why", SALES)
        self.assertEqual((verdict["view"], verdict["used"]), ("sales", 1))
        self.assert_fails(1, "no such column", self.db, "query", "--why", "SELECT x FROM orders")

    def test_binds_parameters(self) -> None:
        (row,) = self.rows("query", "SELECT ? a, ? b, :c c, ? d, ? e", "-5", "1.5", "007", "it's", "NULL")
        self.assertEqual(list(row.values()), [-5, 1.5, "007", "it's", None])
        self.assert_fails(2, "has 1 parameter", self.db, "query", "SELECT ?")
        self.assert_fails(2, "in quotes", self.db, "query", "SELECT 1", "FROM", "orders")
        self.assert_fails(2, "more values", self.db, "query", "SELECT ?;\n", "1", "2")

    def test_reads_sql_as_editors_save_it(self) -> None:
        sql = "\ufeff-- one\r\nSELECT 1 AS n;\r\n"
        self.assertEqual(self.output("query", "-", "--csv", input=sql), "n\n1\n")
        self.assertEqual(self.rows("query", "-- one\nSELECT 1 AS n"), [{"n": 1}])

    def test_says_when_it_undoes_a_transaction(self) -> None:
        self.assert_fails(1, "add COMMIT", self.db, "query", "BEGIN; DELETE FROM orders")
        self.assertEqual(self.shell("SELECT count(*) n FROM orders"), [{"n": 1000}])


class AdvisorTest(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.workload = self.folder / "dashboard.sql"
        self.workload.write_text(f"\ufeff-- it's the front page\r\n{SALES};\r\n", encoding="utf-8")

    def assert_routed(self) -> None:
        self.assertIn(1, [row["used"] for row in self.rows("query", "--why", SALES)])
        self.assertEqual(self.rows("query", SALES), self.shell(SALES))

    def test_advice_can_be_run(self) -> None:
        (advice,) = self.rows("advise", self.workload)
        self.assertEqual(self.rows("list"), [])
        self.output("query", advice["ddl"])
        self.assert_routed()

    def test_tunes_within_a_budget(self) -> None:
        self.output("tune", self.workload, "--budget", "1")
        self.assertEqual(self.rows("list"), [])
        self.output("tune", self.workload, "--budget", "1000000", "--cooldown", "7d")
        self.assert_routed()

    def test_names_a_workload_that_it_cannot_read(self) -> None:
        self.assert_fails(1, "cannot read none.sql", self.db, "advise", "none.sql")
        self.workload.write_text(SALES, encoding="utf-16")
        self.assert_fails(1, "not UTF-8", self.db, "tune", self.workload)


if __name__ == "__main__":
    unittest.main()
