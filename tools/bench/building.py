"""Sections on what a view costs to make and to hold: time, bytes and memory, and their growth."""

import os
import statistics
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from . import datasets, questions
from .databases import execute, open_duckdb, read_through
from .datasets import DAY, Dataset
from .questions import DISTINCT_TITLE, DISTINCT_USERS, PER_HOST, Question
from .report import number
from .run import Run
from .sides import timed

MEGABYTE = 1e6
MEMORY_LIMIT = 64


@dataclass(frozen=True)
class Cost:
    seconds: float
    size: float  # this and the memory are in megabytes
    memory: float


def _median(costs: list[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[(len(costs) - 1) // 2]


def _first_build(run: Run, data: Dataset) -> Cost:
    with run.databases.scratch("build.db", run.databases.bare(data)) as path:
        os.sync()  # or the build's commit would also write out the copy
        read_through(path)
        before = path.stat().st_size
        [(seconds, _)], memory = run.driver(path).query(questions.per_key_view(data), [{}])
        sides = [
            run.on_view(data, path, PER_HOST.on_view(data)),
            run.on_duckdb(data, PER_HOST.on_table(data, False)),
        ]
        run.race(sides, run.windows(data, PER_HOST.length)[:2])
        return Cost(seconds, (path.stat().st_size - before) / MEGABYTE, memory / MEGABYTE)


def _summary_build(run: Run, data: Dataset) -> Cost:
    with run.databases.scratch("build.db", run.databases.bare(data)) as path:
        os.sync()
        read_through(path)
        before = path.stat().st_size
        seconds, _ = timed(lambda: execute(path, f"BEGIN; {questions.sqlite_summary(data)} COMMIT"))
        return Cost(seconds, (path.stat().st_size - before) / MEGABYTE, 0)


def _duckdb_build(run: Run, data: Dataset) -> float:
    with closing(open_duckdb(run.databases.duckdb(data))) as connection:
        sql = questions.duckdb_summary(data, "TEMP TABLE")
        return statistics.median(timed(partial(connection.execute, sql))[0] for _ in range(3))


def _query_memory(run: Run, data: Dataset) -> float:
    """The most that any of the questions takes, with SQLite's own page cache and all groups."""
    asked = [(question.on_view(data), question.length) for question in questions.DASHBOARD]
    driver = run.driver(run.dashboard(data))
    return (
        max(
            driver.query(sql, [window.parameters(int) for window in run.windows(data, length)])[1]
            for sql, length in [*asked, (DISTINCT_USERS.on_view(), 30 * DAY)]
        )
        / MEGABYTE
    )


def build(run: Run) -> None:
    """The first build of the per-host view, its size, and memory."""
    data = run.events
    table = "Building and holding the per-host view"
    own = _median([_first_build(run, data) for _ in range(3)])
    peer = _median([_summary_build(run, data) for _ in range(3)])
    with run.result(table, "First build", "s") as result:
        result.figures = {"mview": own.seconds, "SQLite summary": peer.seconds}
        result.at_least(4)
        result.note = f"DuckDB, from its own columns: {number(_duckdb_build(run, data))} s"
    with run.result(table, "Size", "MB") as result:
        added = run.databases.sqlite(data).stat().st_size - run.databases.bare(data).stat().st_size
        result.figures = {"mview": own.size, "SQLite summary": added / MEGABYTE}
        result.at_least(10)
        result.note = f"the summary is {number(peer.size)} MB, and the rest its index"
    with run.result(table, "Memory in the build", "MB") as result:
        result.figures = {"mview": own.memory}
        result.under(MEMORY_LIMIT)
    with run.result(table, "Memory in the queries", "MB") as result:
        result.figures = {"mview": _query_memory(run, data)}
        result.under(MEMORY_LIMIT)


def _growth_of_queries(run: Run, table: str, sizes: dict[str, Dataset], recent: bool) -> None:
    """Each question in windows anywhere in the table, or in its last 90 days."""
    distinct = Question(DISTINCT_TITLE, 30 * DAY)
    for question in [*questions.DASHBOARD, distinct]:
        with run.result(table, question.title) as result:
            for name, data in sizes.items():
                on_view, on_peer = (
                    (DISTINCT_USERS.on_view(), DISTINCT_USERS.on_table())
                    if question is distinct
                    else (question.on_view(data), question.on_summary(data, False))
                )
                sides = [
                    run.on_view(data, run.dashboard(data), on_view),
                    run.on_duckdb(data, on_peer),
                ]
                days = replace(data, start=data.end - 90 * DAY, days=90) if recent else data
                windows = run.windows(days, question.length, question.live)
                result.figures[name] = run.race(sides, windows)["mview"]
            result.within(1.3)


def growth(run: Run) -> None:
    """Ten times the days, with the same rows in each."""
    sizes = {"900 days": datasets.ten_times(run.events), "90 days": run.events}
    table = "Ten times the days"
    _growth_of_queries(run, f"{table}, windows in the last 90", sizes, True)
    _growth_of_queries(run, f"{table}, windows anywhere", sizes, False)
    costs = {name: _first_build(run, data) for name, data in sizes.items()}
    with run.result(table, "First build", "ns per row") as result:
        result.figures = {name: 1e9 * costs[name].seconds / sizes[name].rows for name in sizes}
        result.within(1.3)
    memories = {
        "Memory in the build": {name: cost.memory for name, cost in costs.items()},
        "Memory in the queries": {name: _query_memory(run, data) for name, data in sizes.items()},
    }
    for title, figures in memories.items():
        with run.result(table, title, "MB") as result:
            result.figures = figures
            result.within(1.3)
