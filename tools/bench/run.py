"""One run of the benchmark: its settings, its method and its results so far."""

import gc
import random
import sqlite3
import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from . import datasets, questions, report
from .databases import Databases, duckdb, fetch, read_through
from .datasets import Dataset
from .questions import Question, Window
from .report import Result
from .sides import Driver, Failure, OnDuckdb, OnSqlite, Side, Timed, require_same

FAILURES = (Failure, sqlite3.Error, duckdb.Error, OSError)

# A quick side's turn is over within one slow moment of a shared machine, so it gets several.
TURNS = 5


def _seconds(turn: list[Timed]) -> float:
    return sum(seconds for seconds, _ in turn)


@dataclass
class Run:
    build: Path
    databases: Databases
    rows: int  # of the main table; the other sizes follow it
    repetitions: int
    patience: float  # the seconds after which a slow side stops repeating
    chance: random.Random
    flights: Path | None
    tables: report.Tables = field(default_factory=dict)

    @property
    def extension(self) -> Path:
        return self.databases.extension

    @property
    def events(self) -> Dataset:
        return datasets.events(self.rows)

    def driver(self, path: Path, loaded: bool = True, setup: str = "") -> Driver:
        return Driver(self.build / "bench/driver", path, self.extension if loaded else None, setup)

    @contextmanager
    def result(self, table: str, title: str, unit: str = "ms") -> Iterator[Result]:
        """A result to fill in. A wrong answer or an error marks it failed, and the run goes on."""
        result = Result(title, unit)
        try:
            yield result
        except FAILURES as error:
            result.failure = str(error)
        self.record(table, result)

    def record(self, table: str, result: Result) -> None:
        self.tables.setdefault(table, []).append(result)
        print(f"  {report.line(result)}", file=sys.stderr, flush=True)

    def windows(self, data: Dataset, length: int, live: bool = False) -> list[Window]:
        """One for each repetition, and one before them for warming up."""
        count = self.repetitions + 1
        return [questions.draw_window(self.chance, data, length, live) for _ in range(count)]

    def _turn(self, side: Side, windows: Sequence[Window], warm: bool, least: int) -> list[Timed]:
        taken: list[Timed] = []
        gc.collect()
        batches = [windows] if warm else [[window] for window in windows]
        with closing(answer for batch in batches for answer in side.answers(batch)) as answers:
            for answer in answers:
                taken.append(answer)
                if len(taken) >= least and _seconds(taken) > self.patience:
                    break
        return taken

    def race(
        self, sides: Sequence[Side], windows: Sequence[Window], warm: bool = True, judge: int = -1
    ) -> dict[str, float]:
        """Each side's median in milliseconds, on one connection or on a new one for each window.

        The sides take turns over the same windows. The judge is exact, and answers every window
        that another side has answered, so that each answer is checked."""
        judging = sides[judge]
        turns: dict[str, list[list[Timed]]] = {}
        for side in sorted(sides, key=lambda side: side is judging):
            least = 3 if warm else 2
            if side is judging:
                windows = windows[: max(len(first) for [first] in turns.values())]
                least = len(windows)
            read_through(side.path)
            turns[side.name] = [self._turn(side, windows, warm, least)]
        quick = [side for side in sides if _seconds(turns[side.name][0]) < self.patience / 2]
        for side in quick * (TURNS - 1):
            turns[side.name].append(self._turn(side, windows, warm, 2))
        right = turns[judging.name][0]
        for side in sides:
            for turn in turns[side.name]:
                for window, (_, got), (_, wanted) in zip(windows, turn, right):
                    what = f"{side.name} against {judging.name} in {window}"
                    require_same(what, got, wanted, side.tolerance)
        if not any(rows for _, rows in right):
            raise Failure("every answer is empty, so nothing was checked")
        return {
            side.name: 1000
            * statistics.median(seconds for turn in turns[side.name] for seconds, _ in turn[1:])
            for side in sides
        }

    def on_view(self, data: Dataset, path: Path, sql: str, name: str = "mview") -> OnSqlite:
        return OnSqlite(name, path, sql, self.extension, data.stored)

    def on_duckdb(self, data: Dataset, sql: str, name: str = "DuckDB") -> OnDuckdb:
        return OnDuckdb(name, self.databases.duckdb(data), sql)

    def on_sqlite(self, data: Dataset, sql: str, name: str = "SQLite") -> OnSqlite:
        return OnSqlite(name, self.databases.sqlite(data), sql, None, data.stored)

    def peers(self, data: Dataset, question: Question) -> list[Side]:
        return [
            self.on_sqlite(data, question.on_table(data)),
            self.on_sqlite(data, question.on_summary(data, True), "SQLite summary"),
            self.on_duckdb(data, question.on_table(data, False)),
            self.on_duckdb(data, question.on_summary(data, False), "DuckDB summary"),
        ]

    def dashboard(self, data: Dataset) -> Path:
        """The events with a view for each question of the main table."""
        script = [
            questions.per_key_view(data),
            questions.overall_view(data),
            questions.DISTINCT_USERS.create(),
        ]
        path = self.databases.views(data, "dashboard", script, live=True)
        if self.raw_rows(path) > data.rows // 2:
            raise Failure("the views read most rows raw; leave out --reuse-views if you gave it")
        return path

    def raw_rows(self, path: Path) -> int:
        """How many rows the per-host view has no partials for."""
        sql = "SELECT total(rows) FROM mview_explain('per_key', NULL, NULL) WHERE piece = 'raw'"
        return int(fetch(path, sql, self.extension)[0][0])
