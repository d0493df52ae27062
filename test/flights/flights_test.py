#!/usr/bin/env python3
"""The main job on real data, in the stock sqlite3 shell."""

import gzip
import json
import math
import os
import random
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).parent
BUILD = Path(os.environ.get("MVIEW_BUILD", "build")).resolve()
WHOLE = os.environ.get("FLIGHTS")
YEAR = (1357016400, 1388552400)

SLICE = """
CREATE TABLE airlines(carrier TEXT PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE flights(id INTEGER PRIMARY KEY, ts INTEGER NOT NULL, carrier TEXT NOT NULL,
  tailnum TEXT, dep_delay INTEGER, distance INTEGER);
.import --csv airlines.csv airlines
.import --csv flights.csv flights
UPDATE flights SET tailnum = nullif(tailnum, ''), dep_delay = nullif(dep_delay, '');
"""

BY_CARRIER = """SELECT carrier, count(*) AS n, sum(distance) AS miles,
  round(avg(dep_delay), 8) AS delay, max(dep_delay) AS worst FROM flights {} GROUP BY carrier"""
BY_AIRLINE = """SELECT a.name, count(*) AS n, sum(f.distance) AS miles
  FROM flights f JOIN airlines a ON a.carrier = f.carrier {} GROUP BY a.name"""


class Flights(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        if WHOLE:
            shutil.copyfile(WHOLE, self.folder / "flights.db")
        else:
            shutil.copy(HERE / "airlines.csv", self.folder)
            rows = gzip.decompress((HERE / "flights.csv.gz").read_bytes())
            (self.folder / "flights.csv").write_bytes(rows)
            self.shell(SLICE, loaded=False)

    def shell(self, script, loaded=True):
        done = subprocess.run(
            ["sqlite3", "-bail", "-json", "flights.db"],
            input=f".load '{BUILD}/mview'\n{script}" if loaded else script,
            cwd=self.folder,
            env={**os.environ, "TZ": "America/New_York"},
            text=True,
            capture_output=True,
            check=False,
        )
        self.assertEqual(done.stderr, "")
        return [tuple(row.values()) for row in json.loads(done.stdout or "[]")]

    def create(self, select, options=""):
        shards = "" if WHOLE else ", shard_rows = 200"
        self.shell(f"CREATE VIRTUAL TABLE v USING mview(({select}), time = ts{options}{shards});")
        self.assert_partials_used(*YEAR)

    def assert_partials_used(self, start, end):
        pieces = self.shell(f"SELECT piece, rows FROM mview_explain('v', {start}, {end});")
        window = f"SELECT count(*) FROM flights WHERE ts >= {start} AND ts < {end};"
        self.assertEqual([(sum(rows for _, rows in pieces),)], self.shell(window))
        self.assertIn("materialized", [piece for piece, _ in pieces])

    def assert_random_windows(self, select, count, rng):
        for _ in range(count):
            start = rng.randrange(*YEAR)
            end = start + rng.choice([1000, 100000, 10000000])
            window = f"WHERE ts >= {start} AND ts < {end}"
            self.assertEqual(
                self.shell(f"SELECT * FROM v({start}, {end});"),
                self.shell(select.format(window) + ";", loaded=False),
            )

    def test_a_view_by_carrier_equals_the_table_before_and_after_late_writes(self):
        rng = random.Random(1)
        self.create(BY_CARRIER.format(""))
        if WHOLE:
            self.assertEqual(
                self.shell("SELECT carrier, n FROM v ORDER BY n DESC LIMIT 5;"),
                [("UA", 58665), ("B6", 54635), ("EV", 54173), ("DL", 48110), ("AA", 32729)],
            )
        self.assert_random_windows(BY_CARRIER, 15, rng)
        for loaded in (False, True):
            first = rng.randrange(300000)
            self.shell(
                f"""INSERT INTO flights(ts, carrier, dep_delay, distance)
                  SELECT ts - 7, carrier, 2000, distance FROM flights WHERE id % 980 = 0;
                UPDATE flights SET ts = ts + 5000000, carrier = 'UA' WHERE id % 50020 = 0;
                DELETE FROM flights WHERE id BETWEEN {first} AND {first} + 9000;""",
                loaded,
            )
            self.assert_partials_used(*YEAR)
            self.assert_random_windows(BY_CARRIER, 15, rng)
        self.assertEqual(self.shell("SELECT * FROM mview_check('v');"), [])

    def test_distinct_aircraft_per_new_york_day(self):
        self.create(
            "SELECT count(DISTINCT tailnum) AS aircraft FROM flights",
            ", time_zone = 'America/New_York'",
        )
        days = self.shell(
            "SELECT datetime(bucket, 'unixepoch', 'localtime'), * FROM v(NULL, NULL, '1d');"
        )
        self.assertEqual(len(days), 365)
        self.assertEqual(
            days,
            self.shell(
                """SELECT datetime(ts, 'unixepoch', 'localtime', 'start of day'),
                count(DISTINCT tailnum) FROM flights GROUP BY 1;"""
            ),
        )

    def test_the_95th_percentile_of_delay_per_carrier_and_month(self):
        self.create(
            """SELECT carrier, approx_percentile(dep_delay, 0.95) AS p95 FROM flights
            GROUP BY carrier"""
        )
        delays = {}
        for month, carrier, delay in self.shell(
            """SELECT unixepoch(ts, 'unixepoch', 'start of month'), carrier, dep_delay
            FROM flights WHERE dep_delay NOT NULL ORDER BY 1, 2, 3;"""
        ):
            delays.setdefault((month, carrier), []).append(delay)
        estimates = self.shell("SELECT bucket, * FROM v(NULL, NULL, '1mo') WHERE p95 NOT NULL;")
        self.assertEqual([row[:2] for row in estimates], list(delays))
        for month, carrier, estimate in estimates:
            ranked = delays[month, carrier]
            exact = ranked[math.ceil(0.95 * len(ranked)) - 1]
            self.assertLessEqual(abs(estimate - exact), 0.01 * abs(exact))

    def test_totals_by_airline_name_follow_the_lookup_at_once(self):
        self.create(BY_AIRLINE.format(""))
        self.assert_random_windows(BY_AIRLINE, 6, random.Random(2))
        self.shell("UPDATE airlines SET name = 'Merged' WHERE carrier IN ('AA', 'US');", False)
        self.assertEqual(self.shell("SELECT state FROM mview_list;"), [("fresh",)])
        self.assertEqual(self.shell("SELECT * FROM v;"), self.shell(BY_AIRLINE.format("") + ";"))


if __name__ == "__main__":
    unittest.main()
