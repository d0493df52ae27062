"""Sections on each way to ask a question, and on the calls that manage views."""

import json
import sqlite3
import statistics
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import combinations, cycle, islice
from pathlib import Path

from . import questions
from .databases import fetch, open_sqlite
from .datasets import DAY, Dataset
from .questions import PER_HOST, Window, create_view
from .run import TURNS, Run
from .sides import (
    Failure,
    OnDriver,
    OnSqlite,
    Rows,
    Side,
    Timed,
    require_same,
    run_program,
    timed,
    with_literals,
)


@dataclass(frozen=True)
class OnQueryModule(OnSqlite):
    """Creating the temporary table, reading it and dropping it."""

    def answers(self, windows: Sequence[Window]) -> Iterator[Timed]:
        def ask(sql: str) -> Rows:
            connection.execute(f"CREATE VIRTUAL TABLE temp.q USING mview_query(({sql}))")
            rows = connection.execute("SELECT * FROM q").fetchall()
            connection.execute("DROP TABLE q")
            return rows

        with closing(open_sqlite(self.path, self.extension)) as connection:
            for window in windows:
                sql = with_literals(self.sql, window.parameters(int))
                yield timed(lambda: ask(sql))


@dataclass(frozen=True)
class OnTool(Side):
    """The whole process."""

    command: Sequence[object]
    sql: str

    def answers(self, windows: Sequence[Window]) -> Iterator[Timed]:
        for window in windows:
            command = [*self.command, with_literals(self.sql, window.parameters(int))]
            seconds, output = timed(lambda: run_program(command))
            yield seconds, [tuple(row.values()) for row in json.loads(output)]


def _rewritten(run: Run, path: Path, sql: str) -> str:
    with closing(open_sqlite(path, run.extension)) as connection:
        [(rewritten,)] = connection.execute("SELECT mview_rewrite(?)", (sql,))
    if rewritten == sql:
        raise Failure(f"not rewritten: {sql}")
    return str(rewritten)


def routes(run: Run) -> None:
    """The same questions through each interface, beside the view itself."""
    data = run.events
    path = run.dashboard(data)
    driver = run.driver(path)
    tool = [run.build / "bin/mview", path, "query", "--json"]
    for question in questions.DASHBOARD[:4]:
        on_table, on_view = question.on_table(data), question.on_view(data)
        judge = run.on_duckdb(data, question.on_summary(data, False))
        windows = run.windows(data, question.length)
        view = OnSqlite("the view", path, on_view, run.extension)
        once = OnDriver("the view", path, driver, on_view, "plain once")
        each = replace(once, how="plain each")
        routed = OnDriver("mview", path, driver, on_table, "routed once")
        ways: list[tuple[str, Side, Side]] = [
            ("mview_rewrite's SQL", replace(view, name="mview"), view),
            ("mview_prepare, once", routed, once),
            ("mview_prepare, each time", replace(routed, how="routed each"), each),
            ("mview_query", OnQueryModule("mview", path, on_table, run.extension), view),
            ("the tool, as a process", OnTool("mview", path, tool, on_table), view),
        ]
        for title, side, direct in ways:
            with run.result("Interfaces", f"{question.title}: {title}") as result:
                rewritten = _rewritten(run, path, on_table)
                if type(side) is OnSqlite:
                    side = replace(side, sql=rewritten)
                result.figures = run.race([side, direct, judge], windows)
                del result.figures[judge.name]
                if isinstance(side, OnDriver):
                    result.within(1.3)


def _many_views(run: Run, count: int) -> tuple[Dataset, Path]:
    """Different views of a table with a hundredth of the rows. The last is the per-host one."""
    data = replace(run.events, name="small", rows=run.rows // 100)
    measures = ["count(*)", "sum(bytes)", "avg(latency)", "max(latency)", "min(bytes)", "sum(uid)"]
    groups = cycle(["region", "host", "region, host", "uid % 10"])
    pairs = islice(cycle(combinations(measures, 2)), count - 1)
    script = [
        create_view(f"view_{i}", f"SELECT {group}, {a}, {b} FROM events GROUP BY {group}")
        for i, (group, (a, b)) in enumerate(zip(groups, pairs))
    ]
    script += [questions.per_key_view(data), "CREATE TABLE other(ts, host, bytes, latency)"]
    return data, run.databases.views(data, f"views{count}", script)


def rewriter(run: Run) -> None:
    """mview_rewrite with 20 views, on a text that it has not seen before."""
    data, path = _many_views(run, 20)
    for title, table, limit in (
        ("A query that a view answers", "events", 100),
        ("A query on another table", "other", 10),
    ):
        with run.result("mview_rewrite with 20 views", title, "µs") as result:
            sql = PER_HOST.on_table(replace(data, table=table))
            windows = [window for _ in range(10) for window in run.windows(data, 30 * DAY)]
            texts = [with_literals(sql, window.parameters(int)) for window in windows]
            calls = [{"sql": text} for text in texts]
            turns = [
                run.driver(path).query("SELECT mview_rewrite(:sql)", calls)[0] for _ in range(TURNS)
            ]
            with closing(open_sqlite(path, run.extension)) as connection:
                for text, (_, [(rewritten,)]) in zip(texts, turns[0]):
                    if (rewritten != text) != (table == "events"):
                        raise Failure(f"{text} became {rewritten}")
                    answers = [connection.execute(each).fetchall() for each in (rewritten, text)]
                    require_same(rewritten, answers[0], answers[1])
            times = [seconds for turn in turns for seconds, _ in turn]
            result.figures = {"mview": 1e6 * statistics.median(times)}
            result.under(limit)


def loading(run: Run) -> None:
    """Opening a database that has 50 views."""
    data, path = _many_views(run, 50)
    steps: dict[str, list[float]] = {}
    for window in run.windows(data, 30 * DAY):
        parameters = window.parameters(int)
        with closing(open_sqlite(path)) as connection:
            connection.enable_load_extension(True)
            load, _ = timed(lambda: connection.load_extension(str(run.extension)))
            schema, _ = timed(lambda: connection.execute("SELECT * FROM other").fetchall())
            first, got = timed(
                lambda: connection.execute(PER_HOST.on_view(data), parameters).fetchall()
            )
            wanted = connection.execute(PER_HOST.on_table(data), parameters).fetchall()
        require_same("the first query", got, wanted)
        steps.setdefault("Loading the extension", []).append(load)
        steps.setdefault("SQLite reading the schema", []).append(schema)
        steps.setdefault("The first query of a view", []).append(first)
    for title, times in steps.items():
        with run.result("A new connection to 50 views", title) as result:
            result.figures = {"mview": 1000 * statistics.median(times)}


def _management_calls(data: Dataset) -> list[tuple[str, str, bool]]:
    """In an order that works: what to run first, the call, and whether it may be repeated."""
    workload = with_literals(
        f"SELECT region, max(bytes) FROM events WHERE {questions.IN_WINDOW} GROUP BY region",
        {"start": data.start + 1234, "end": data.start + 30 * DAY},
    )
    view = "SELECT region, count(*) FROM events GROUP BY region"
    day_of_changes = f"UPDATE events SET bytes = bytes + 1 WHERE id <= {data.rows // data.days}"
    asked = f"SELECT mview_rewrite('{workload}');" * 20
    return [
        ("", "mview_list()", True),
        ("", "mview_describe('per_key')", True),
        ("", "mview_shards('per_key')", True),
        ("", f"mview_explain('per_key', {data.start + 1234}, {data.start + 30 * DAY})", True),
        ("", f"mview_why('{workload}')", True),
        (asked, "mview_stats", True),
        ("", f"mview_advise('{workload}')", True),
        ("", "mview_partials('overall')", True),
        ("", "mview_check('per_key')", False),
        ("", f"mview_create('added', '{view}', 'time=ts')", False),
        ("", "mview_alter('added', 'comment=changed')", False),
        ("", "mview_rebuild('added')", False),
        ("", "mview_drop('added')", False),
        (day_of_changes, "mview_refresh()", False),
        (asked, "mview_tune()", False),
        ("", f"mview_retire('events', {data.start + DAY})", False),
    ]


def _time_call(connection: sqlite3.Connection, call: str, repeat: bool) -> float:
    def once() -> float:
        return timed(lambda: connection.execute(f"SELECT * FROM {call}").fetchall())[0]

    return statistics.median(once() for _ in range(5 if repeat else 1))


def management(run: Run) -> None:
    """Each management function, on the events and their three views."""
    data = run.events
    notes = {"mview_refresh": "after a day's rows have changed", "mview_retire": "one day"}
    with (
        run.databases.scratch("managed.db", run.dashboard(data)) as path,
        closing(open_sqlite(path, run.extension)) as connection,
        closing(open_sqlite(path)) as writer,
    ):
        before = fetch(path, "SELECT host, n FROM per_key", run.extension)
        for setup, call, repeat in _management_calls(data):
            name = call.split("(")[0]
            with run.result("Management functions", f"`{name}`") as result:
                (connection if "mview_" in setup else writer).executescript(setup)
                result.figures = {"mview": 1000 * _time_call(connection, call, repeat)}
                result.note = notes.get(name, "")
        problems = connection.execute("SELECT * FROM mview_check('per_key')").fetchall()
        require_same("mview_check at the end", problems, [])
        after = connection.execute("SELECT host, n FROM per_key").fetchall()
        require_same("the counts at the end", after, before)
