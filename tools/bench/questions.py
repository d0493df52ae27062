"""The dashboard questions, their random windows, and their SQL for each way of answering them."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from .datasets import DAY, HOUR, Dataset


@dataclass(frozen=True)
class Window:
    start: int
    end: int
    host: str

    def parameters(self, stored: Callable[[int], int | str]) -> dict[str, int | str]:
        """The summary has the hours from `first` to `last`, and the raw edges lie outside them."""
        first = min(-(-self.start // HOUR) * HOUR, self.end)
        last = max(self.end // HOUR * HOUR, first)
        return {
            "start": stored(self.start),
            "end": stored(self.end),
            "first": stored(first),
            "last": stored(last),
            "first_hour": first,
            "last_hour": last,
            "host": self.host,
        }


def off_the_hour(time: int) -> int:
    return time if time % HOUR else time + 1


def draw_window(chance: random.Random, data: Dataset, length: int, live: bool = False) -> Window:
    """The length varies by up to an hour, so that the two ends cut their hours independently."""
    length = min(length - chance.randrange(min(HOUR, length // 2)), data.days * DAY - HOUR // 2)
    end = data.end - chance.randrange(2, 600 if live else data.days * DAY - length)
    return Window(off_the_hour(end - length), off_the_hour(end), f"host-{chance.randrange(100)}")


@dataclass(frozen=True)
class Measures:
    """The measures, and the partials that a summary table needs for them."""

    direct: str
    columns: str  # of the summary
    partials: str  # those columns, from many rows
    of_row: str  # from one row, with {row} before each column
    merged: str
    upsert: str


def measures(data: Dataset) -> Measures:
    if not data.amount:
        return Measures("count(*) AS n", "n", "count(*)", "1", "sum(n)", "n = n + 1")
    amount, level = data.amount, data.level
    return Measures(
        f"count(*) AS n, sum({amount}) AS amount, avg({level}) AS mean, max({level}) AS peak",
        "n, amount, levels, level_sum, peak",
        # DuckDB's sum of integers has 128 bits, which would make its summary many times slower.
        f"count(*), CAST(sum({amount}) AS BIGINT), count({level}), "
        f"CAST(sum({level}) AS DOUBLE), max({level})",
        f"1, {{row}}{amount}, {{row}}{level} IS NOT NULL, {{row}}{level}, {{row}}{level}",
        "sum(n), sum(amount), sum(level_sum) * 1e0 / sum(levels), max(peak)",
        "n = n + 1, amount = amount + excluded.amount, levels = levels + excluded.levels, "
        "level_sum = level_sum + excluded.level_sum, peak = max(peak, excluded.peak)",
    )


def create_view(name: str, select: str, options: str = "time = ts") -> str:
    return f"CREATE VIRTUAL TABLE {name} USING mview(({select}), {options})"


def per_key_view(data: Dataset, name: str = "per_key", options: str = "time = ts") -> str:
    select = f"SELECT {data.key}, {measures(data).direct} FROM {data.table} GROUP BY {data.key}"
    return create_view(name, select, options)


def overall_view(data: Dataset) -> str:
    return create_view("overall", f"SELECT {measures(data).direct} FROM {data.table}")


def summary_rows(data: Dataset, in_sqlite: bool) -> str:
    hour = f"{data.seconds('ts', in_sqlite)}/{HOUR}*{HOUR}"
    return f"SELECT {hour}, {data.key}, {measures(data).partials} FROM {data.table} GROUP BY 1, 2"


def sqlite_summary(data: Dataset) -> str:
    return (
        f"CREATE TABLE summary(hour INTEGER, {data.key} TEXT, {measures(data).columns}, "
        f"PRIMARY KEY(hour, {data.key})) WITHOUT ROWID;"
        f"INSERT INTO summary {summary_rows(data, True)};"
    )


def sqlite_summary_trigger(data: Dataset) -> str:
    kept = measures(data)
    return (
        f"CREATE TRIGGER keep_summary AFTER INSERT ON {data.table} BEGIN INSERT INTO summary "
        f"VALUES({data.seconds('new.ts')}/{HOUR}*{HOUR}, new.{data.key}, "
        f"{kept.of_row.format(row='new.')}) "
        f"ON CONFLICT(hour, {data.key}) DO UPDATE SET {kept.upsert}; END;"
    )


def time_index(data: Dataset) -> str:
    return f"CREATE INDEX IF NOT EXISTS {data.table}_ts ON {data.table}(ts);"


def duckdb_summary(data: Dataset, kind: str = "TABLE") -> str:
    return (
        f"CREATE OR REPLACE {kind} summary AS SELECT * FROM ({summary_rows(data, False)}) "
        f"AS s(hour, {data.key}, {measures(data).columns}) ORDER BY 1, 2"
    )


IN_WINDOW = "ts >= :start AND ts < :end"


@dataclass(frozen=True)
class Question:
    """The measures by key or, with a grain, by time."""

    title: str
    length: int
    target: float | None = None
    grain: int = 0
    one_host: bool = False
    top_ten: bool = False
    live: bool = False

    def _filter(self, data: Dataset) -> str:
        return f" AND {data.key} = :host" if self.one_host else ""

    def _group(self, data: Dataset, seconds: str) -> str:
        return f"{seconds}/{self.grain}*{self.grain}" if self.grain else data.key

    def _order(self) -> str:
        return " ORDER BY 3 DESC, 1 LIMIT 10" if self.top_ten else ""

    def on_table(self, data: Dataset, in_sqlite: bool = True) -> str:
        group = self._group(data, data.seconds("ts", in_sqlite))
        return (
            f"SELECT {group}, {measures(data).direct} FROM {data.table} "
            f"WHERE {IN_WINDOW}{self._filter(data)} GROUP BY 1{self._order()}"
        )

    def on_summary(self, data: Dataset, in_sqlite: bool) -> str:
        kept = measures(data)
        hours = "hour >= :first_hour AND hour < :last_hour"
        if self.one_host and in_sqlite:
            # Seeking each hour of one host is faster than passing over the other hosts.
            hours = (
                "hour IN (WITH h(hour) AS (SELECT :first_hour WHERE :first_hour < :last_hour "
                f"UNION ALL SELECT hour + {HOUR} FROM h WHERE hour + {HOUR} < :last_hour) "
                "SELECT hour FROM h)"
            )
        pieces = [
            f"SELECT {self._group(data, 'hour')} AS item, {kept.columns} FROM summary "
            f"WHERE {hours}{self._filter(data)}"
        ]
        group = self._group(data, data.seconds("ts", in_sqlite))
        for edge in ("ts >= :start AND ts < :first", "ts >= :last AND ts < :end"):
            pieces.append(
                f"SELECT {group}, {kept.of_row.format(row='')} FROM {data.table} "
                f"WHERE {edge}{self._filter(data)}"
            )
        union = " UNION ALL ".join(pieces)
        return f"SELECT item, {kept.merged} FROM ({union}) GROUP BY 1{self._order()}"

    def on_view(self, data: Dataset, view: str = "per_key") -> str:
        if not self.grain:
            return f"SELECT * FROM {view}(:start, :end){self._order()}"
        bucket = data.seconds("bucket")
        if not self.one_host:
            return f"SELECT {bucket}, * FROM overall(:start, :end, {self.grain})"
        return (
            f"SELECT {bucket}, n, amount, mean, peak FROM {view}(:start, :end, {self.grain}) "
            f"WHERE {data.key} = :host"
        )


PER_HOST = Question("Per host over 30 days", 30 * DAY, 4)
DAILY = Question("Daily series over 90 days", 90 * DAY, 6, grain=DAY)
DASHBOARD = [
    PER_HOST,
    DAILY,
    Question("One host, hourly, 7 days", 7 * DAY, 3, grain=HOUR, one_host=True),
    Question("Top 10 hosts over 24 hours", DAY, 3, top_ten=True),
    Question("Top 10 hosts, ending in the live tail", DAY, 3, top_ten=True, live=True),
]


@dataclass(frozen=True)
class PerRegion:
    """One aggregate per region over 30 days, which no hand-kept summary can answer."""

    view: str
    aggregate: str

    def create(self) -> str:
        select = f"SELECT region, {self.aggregate} AS value FROM events GROUP BY region"
        return create_view(self.view, select)

    def on_view(self) -> str:
        return f"SELECT * FROM {self.view}(:start, :end)"

    def on_table(self, aggregate: str = "") -> str:
        value = aggregate or self.aggregate
        return f"SELECT region, {value} FROM events WHERE {IN_WINDOW} GROUP BY region"


DISTINCT_USERS = PerRegion("users", "count(DISTINCT uid)")
DISTINCT_TITLE = "Exact distinct uid per region, 30 days"
