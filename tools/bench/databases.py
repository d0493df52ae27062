"""Makes each side's database for a data set, and keeps it between runs."""

import csv
import hashlib
import importlib
import os
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import questions
from .datasets import Dataset

duckdb: Any = importlib.import_module("duckdb")


def open_sqlite(path: Path, extension: Path | None = None) -> sqlite3.Connection:
    connection = sqlite3.connect(path, isolation_level=None)
    if extension:
        connection.enable_load_extension(True)
        connection.load_extension(str(extension))
    return connection


def open_duckdb(path: Path, read_only: bool = True) -> Any:
    connection = duckdb.connect(str(path), read_only=read_only)
    connection.execute("SET integer_division = true; SET enable_progress_bar = false")
    return connection


def execute(path: Path, script: str, extension: Path | None = None) -> None:
    with closing(open_sqlite(path, extension)) as connection:
        connection.executescript(script)


def fetch(path: Path, sql: str, extension: Path | None = None) -> list[tuple[Any, ...]]:
    with closing(open_sqlite(path, extension)) as connection:
        return connection.execute(sql).fetchall()


def read_through(path: Path) -> None:
    """Brings a file into the operating system's cache."""
    shutil.copyfile(path, os.devnull)


def remove(path: Path) -> None:
    for suffix in ("", "-journal", "-wal", "-shm", ".wal"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


@dataclass(frozen=True)
class Databases:
    folder: Path
    extension: Path
    reuse_views: bool  # even those that another build of the extension made

    def _kept(self, name: str, recipe: object, make: Callable[[Path], None]) -> Path:
        """Makes the file again unless the same recipe has made all of it before."""
        path = self.folder / name
        stamp = self.folder / f"{name}.recipe"
        if not (path.exists() and stamp.exists() and stamp.read_text() == repr(recipe)):
            print(f"  (making {name})", file=sys.stderr, flush=True)
            stamp.unlink(missing_ok=True)
            remove(path)
            make(path)
            stamp.write_text(repr(recipe))
        return path

    @contextmanager
    def scratch(self, name: str, original: Path | None = None) -> Iterator[Path]:
        """A database that may be written, and is removed afterwards."""
        path = self.folder / f"scratch-{name}"
        remove(path)
        try:
            if original:
                shutil.copyfile(original, path)
            yield path
        finally:
            remove(path)

    def bare(self, data: Dataset) -> Path:
        """The table alone, with no index on its time."""

        def make(path: Path) -> None:
            with closing(open_sqlite(path)) as connection:
                if data.source:
                    connection.execute("ATTACH ? AS source", (str(data.source),))
                    connection.execute(
                        f"CREATE TABLE {data.table} AS SELECT * FROM source.{data.table}"
                    )
                    return
                numbers = (
                    "WITH s(value) AS (SELECT 0 UNION ALL SELECT value + 1 FROM s "
                    f"LIMIT {data.rows}) SELECT value FROM s"
                )
                connection.executescript(
                    f"PRAGMA cache_size = -1000000; {data.schema};"
                    f"INSERT INTO {data.table} {data.select(numbers, True)}"
                )

        return self._kept(f"{data.name}.db", data, make)

    def sqlite(self, data: Dataset) -> Path:
        """With an index on the time, and the hourly summary."""
        script = questions.sqlite_summary(data) + questions.time_index(data)

        def make(path: Path) -> None:
            shutil.copyfile(self.bare(data), path)
            execute(path, script)

        return self._kept(f"{data.name}.peer.db", (data, script), make)

    def duckdb(self, data: Dataset) -> Path:
        """With the hourly summary."""
        summary = questions.duckdb_summary(data)

        def make(path: Path) -> None:
            with closing(open_duckdb(path, read_only=False)) as connection:
                if data.source:
                    self._copy_to_duckdb(data, connection)
                else:
                    rows = data.select(f"SELECT range AS value FROM range({data.rows})", False)
                    connection.execute(f"CREATE TABLE {data.table} AS {rows}")
                connection.execute(f"{summary}; CHECKPOINT")

        return self._kept(f"{data.name}.duckdb", (data, summary), make)

    def _copy_to_duckdb(self, data: Dataset, connection: Any) -> None:
        columns = ["ts", data.key, data.amount, data.level]
        rows = fetch(self.bare(data), f"SELECT {', '.join(columns)} FROM {data.table}")
        with self.scratch("rows.csv") as path:
            with path.open("w", newline="") as file:
                csv.writer(file).writerows([columns, *rows])
            connection.execute(f"CREATE TABLE {data.table} AS FROM read_csv(?)", [str(path)])

    def views(self, data: Dataset, name: str, script: list[str], live: bool = False) -> Path:
        """The table and what the script creates. With `live`, its last rows arrive after that, in
        small commits, so that the views have the tail that upkeep leaves."""

        def make(path: Path) -> None:
            shutil.copyfile(self.bare(data), path)
            kept = data.rows - data.rows // 161 if live else data.rows
            with closing(open_sqlite(path, self.extension)) as connection:
                if live:
                    connection.executescript(
                        f"CREATE TEMP TABLE later AS SELECT * FROM {data.table} WHERE id > {kept};"
                        f"DELETE FROM {data.table} WHERE id > {kept}"
                    )
                connection.executescript(";".join(script))
                for done in range(0, data.rows - kept, 500):
                    connection.execute(
                        f"INSERT INTO {data.table} SELECT * FROM later WHERE rowid > ? LIMIT 500",
                        (done,),
                    )

        path = self.folder / f"{data.name}.{name}.db"
        built_by = self.folder / f"{path.name}.extension"
        build = hashlib.sha256(self.extension.read_bytes()).hexdigest()
        if not (self.reuse_views or built_by.exists() and built_by.read_text() == build):
            remove(path)
            built_by.write_text(build)
        return self._kept(path.name, (data, script, live), make)
