"""The ways to run a statement under the clock, and the comparison of their answers."""

import math
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from .databases import open_duckdb, open_sqlite
from .questions import Window

Rows = list[tuple[Any, ...]]
Timed = tuple[float, Rows]
Result = TypeVar("Result")

EXACT = 1e-9  # float sums may differ in their last digits


class Failure(Exception):
    """A wrong answer, or a program that failed."""


def timed(action: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def require_same(what: str, got: Rows, wanted: Rows, tolerance: float = EXACT) -> None:
    """The same rows in any order. A row's first columns must tell it from the others."""

    def near(a: Any, b: Any) -> bool:
        if isinstance(a, float) or isinstance(b, float) or tolerance > EXACT:
            numbers = isinstance(a, (int, float)) and isinstance(b, (int, float))
            return bool(a == b) or numbers and math.isclose(a, b, rel_tol=tolerance)
        return bool(a == b)

    if len(got) != len(wanted):
        raise Failure(f"wrong answer: {what}: {len(got)} rows against {len(wanted)}")
    for a, b in zip(sorted(got), sorted(wanted)):
        if a != b and (len(a) != len(b) or not all(map(near, a, b))):
            raise Failure(f"wrong answer: {what}: {a} against {b}")


def with_literals(sql: str, parameters: Mapping[str, int | str]) -> str:
    def literal(match: re.Match[str]) -> str:
        value = parameters[match[1]]
        return str(value) if isinstance(value, int) else "'" + value.replace("'", "''") + "'"

    return re.sub(r"(?<![:\w]):([a-z_]+)", literal, sql)


def run_program(command: Sequence[object], given: str = "") -> str:
    done = subprocess.run(
        [str(part) for part in command], input=given, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise Failure(f"{command[0]} ended with {done.returncode}: {done.stderr.strip()}")
    return done.stdout


@dataclass(frozen=True)
class Driver:
    """driver.c on one database."""

    program: Path
    path: Path
    extension: Path | None
    setup: str = ""

    def _run(self, arguments: Sequence[object], given: str = "") -> tuple[list[Timed], int]:
        command = [self.program, self.path, self.extension or "", self.setup, *arguments]
        *lines, memory = (line.split() for line in run_program(command, given).splitlines())
        types: dict[str, Callable[[str], Any]] = {
            "1": int,
            "2": float,
            "3": str,
            "5": lambda _: None,
        }
        runs: list[Timed] = []
        for kind, *values in lines:
            if kind == "time":
                runs.append((float(values[0]), []))
            else:
                row = (types[value[0]](bytes.fromhex(value[1:]).decode()) for value in values)
                runs[-1][1].append(tuple(row))
        return runs, int(memory[1])

    def query(
        self, sql: str, runs: Sequence[Mapping[str, int | str]], how: str = "plain once"
    ) -> tuple[list[Timed], int]:
        """Each run's time and rows, and the most memory in use."""
        lines = ("\t".join(f":{name}\t{value}" for name, value in run.items()) for run in runs)
        return self._run(["query", sql, *how.split()], "".join(f"{line}\n" for line in lines))

    def ingest(self, rows: int, per_commit: int, rows_per_90_days: int) -> list[float]:
        """Each commit's time."""
        insert = "INSERT INTO events(ts, host, region, uid, bytes, latency) VALUES(?,?,?,?,?,?)"
        commits, _ = self._run(["ingest", insert, rows, per_commit, rows_per_90_days])
        return [seconds for seconds, _ in commits]


@dataclass(frozen=True)
class Side:
    """One way to answer a question."""

    name: str
    path: Path
    tolerance: float = field(default=EXACT, kw_only=True)

    def answers(self, windows: Sequence[Window]) -> Iterator[Timed]:
        """On one new connection. Opening it is not timed."""
        raise NotImplementedError


@dataclass(frozen=True)
class OnSqlite(Side):
    sql: str
    extension: Path | None = None
    stored: Callable[[int], int | str] = int

    def answers(self, windows: Sequence[Window]) -> Iterator[Timed]:
        with closing(open_sqlite(self.path, self.extension)) as connection:
            for window in windows:
                parameters = window.parameters(self.stored)
                yield timed(lambda: connection.execute(self.sql, parameters).fetchall())


@dataclass(frozen=True)
class OnDuckdb(Side):
    """With literals, which DuckDB runs faster than parameters."""

    sql: str

    def answers(self, windows: Sequence[Window]) -> Iterator[Timed]:
        with closing(open_duckdb(self.path)) as connection:
            for window in windows:
                sql = with_literals(self.sql, window.parameters(int))
                yield timed(lambda: list(connection.execute(sql).fetchall()))


@dataclass(frozen=True)
class OnDriver(Side):
    driver: Driver
    sql: str
    how: str

    def answers(self, windows: Sequence[Window]) -> Iterator[Timed]:
        runs, _ = self.driver.query(self.sql, [w.parameters(int) for w in windows], self.how)
        yield from runs
