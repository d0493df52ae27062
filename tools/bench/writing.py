"""Sections on the speed of writes, all through prepared single-row inserts from C."""

import os
import statistics
from dataclasses import dataclass

from . import questions
from .databases import execute, fetch
from .datasets import EVENTS_TABLE
from .questions import create_view
from .report import Target, number
from .run import Run
from .sides import require_same

OTHER_VIEWS = [
    create_view("per_region", "SELECT region, count(*), sum(bytes) FROM events GROUP BY region"),
    create_view("slowest", "SELECT host, min(latency), max(latency) FROM events GROUP BY host"),
    create_view("large", "SELECT count(*), avg(latency) FROM events WHERE bytes > 40000"),
    create_view("overall", "SELECT count(*), sum(bytes) FROM events"),
]

# The least that any capture with a trigger before and after each insert can cost.
IDLE_TRIGGERS = "".join(
    f"CREATE TRIGGER idle_{time} {time} INSERT ON events WHEN 0 BEGIN SELECT 1; END;"
    for time in ("BEFORE", "AFTER")
)


@dataclass(frozen=True)
class Writer:
    script: str
    loaded: bool = False  # whether the writer has the extension, and so keeps the views up
    kept: str = ""  # a query for the per-host measures, from what the script creates


@dataclass(frozen=True)
class Written:
    commits: list[float]
    lag: str


def _writers(run: Run) -> dict[str, Writer]:
    data = run.events
    one = questions.per_key_view(data)
    five = ";".join([one, *OTHER_VIEWS])
    summary = (
        questions.sqlite_summary(data)
        + questions.sqlite_summary_trigger(data)
        + questions.time_index(data)
    )
    merged = f"SELECT host, {questions.measures(data).merged} FROM summary GROUP BY host"
    view = "SELECT * FROM per_key"
    return {
        "bare": Writer(""),
        "idle triggers": Writer(IDLE_TRIGGERS),
        "summary": Writer(summary, kept=merged),
        "one view": Writer(one, True, view),
        "five views": Writer(five, True, view),
        "one view's triggers": Writer(one, False, view),
        "five views' triggers": Writer(five, False, view),
    }


def _write(run: Run, writer: Writer, rows: int, per_commit: int, setup: str = "") -> Written:
    with run.databases.scratch("writes.db") as path:
        execute(path, f"{EVENTS_TABLE}; {writer.script}", run.extension)
        os.sync()
        commits = run.driver(path, writer.loaded, setup).ingest(rows, per_commit, run.rows)
        require_same("the rows written", fetch(path, "SELECT count(*) FROM events"), [(rows,)])
        if writer.kept:
            direct = f"SELECT host, {questions.measures(run.events).direct} FROM events GROUP BY 1"
            require_same(writer.kept, fetch(path, writer.kept, run.extension), fetch(path, direct))
        if not writer.loaded:
            return Written(commits, "")
        [(shard,)] = fetch(path, "SELECT max(rows) FROM mview_shards('per_key')", run.extension)
        lag = f"{run.raw_rows(path):,} rows left raw; a shard has up to {shard or 0:,}"
        return Written(commits, lag)


def ingest(run: Run) -> None:
    """All the events, 10,000 to a commit, with SQLite's default journal."""
    writers = _writers(run)
    table = "Ingest, 10,000 rows to a commit"

    def cost(name: str, rows: int = run.rows) -> tuple[float, str]:
        written = _write(run, writers[name], rows, 10000)
        return 1e9 * sum(written.commits) / rows, written.lag

    with run.result(table, "With upkeep", "ns per row") as result:
        own, lag = cost("one view")
        result.figures = {"mview": own, "SQLite summary": cost("summary")[0]}
        result.at_least(2)
        bare, idle = (number(cost(name)[0]) for name in ("bare", "idle triggers"))
        result.note = f"a bare table takes {bare}, and {idle} with two idle triggers; {lag}"
    with run.result(table, "Five views, with upkeep", "ns per row") as result:
        own, result.note = cost("five views")
        result.figures = {"mview": own}
    with run.result(table, "Five views, triggers alone", "ns per row") as result:
        turns = [
            (
                cost("five views' triggers", run.rows // 10)[0],
                cost("one view's triggers", run.rows // 10)[0],
            )
            for _ in range(5)
        ]
        five, one = (statistics.median(costs) for costs in zip(*turns))
        result.figures = {"mview": five, "one view": one}
        result.target = Target("the same, within 5%", five <= 1.05 * one)


def commits(run: Run) -> None:
    """One row to a commit, in WAL mode with synchronous = NORMAL."""
    writers = _writers(run)
    setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL"
    rows = max(run.rows // 100, 20000)
    names = {"mview": "one view", "SQLite summary": "summary", "bare": "bare"}
    times = {
        name: sorted(_write(run, writers[writer], rows, 1, setup).commits)
        for name, writer in names.items()
    }
    for title, share in (("p50", 0.5), ("p99", 0.99), ("Worst", 1)):
        with run.result(f"{rows:,} commits of one row, in WAL mode", title, "µs") as result:
            result.figures = {
                name: 1e6 * each[round(share * (rows - 1))] for name, each in times.items()
            }
            result.note = f"a bare table takes {number(result.figures.pop('bare'))}"
