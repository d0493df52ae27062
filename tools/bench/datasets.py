"""The tables that are measured, and the SQL that makes their rows in both SQLite and DuckDB."""

from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

HOUR = 3600
DAY = 24 * HOUR
START = 1704067200

# Each generated row comes from its number, `value`, and from `h`, which scrambles that.
SCRAMBLED = "((value*2654435761)%4294967291*48271)%2147483647"

EVENT_COLUMNS = (
    "id INTEGER{}, ts INTEGER NOT NULL, host TEXT NOT NULL, region TEXT NOT NULL, "
    "uid INTEGER, bytes INTEGER, latency REAL"
)
EVENTS_TABLE = f"CREATE TABLE events({EVENT_COLUMNS.format(' PRIMARY KEY')})"


@dataclass(frozen=True)
class Dataset:
    name: str
    title: str
    rows: int
    days: int = 90
    start: int = START
    table: str = "events"
    schema: str = EVENTS_TABLE
    key: str = "host"
    amount: str = "bytes"  # it is summed; with none, rows are only counted
    level: str = "latency"  # it is averaged, and its greatest value is taken
    # Of the generated columns. {steady} is the time of a row that is in order.
    time: str = "{steady}"
    others: str = (
        "'host-'||({group}) AS host, 'r'||(h%100%8) AS region, (h/100)%200000 AS uid, "
        "(h/7)%50000 AS bytes, ((h/13)%100000)/1e2 AS latency"
    )
    group: str = "h%100"
    text_times: bool = False  # in SQLite; DuckDB keeps the numbers, as it would its own timestamps
    source: Path | None = None  # a database that has the table already

    @property
    def end(self) -> int:
        return self.start + self.days * DAY

    def select(self, numbers: str, in_sqlite: bool) -> str:
        """The rows, given a query with the column `value`."""
        offset = self.time.format(steady=f"value*{self.days * DAY}/{self.rows}")
        time = f"{self.start} + {offset}"
        if self.text_times and in_sqlite:
            time = f"datetime({time}, 'unixepoch')"
        return (
            f"SELECT value + 1 AS id, {time} AS ts, {self.others.format(group=self.group)} "
            f"FROM (SELECT value, {SCRAMBLED} AS h FROM ({numbers}))"
        )

    def seconds(self, time: str, in_sqlite: bool = True) -> str:
        """SQL for a stored time as a number."""
        return f"unixepoch({time})" if self.text_times and in_sqlite else time

    def stored(self, seconds: int) -> int | str:
        """A time as SQLite's table has it."""
        if not self.text_times:
            return seconds
        return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%d %H:%M:%S")


def events(rows: int) -> Dataset:
    return Dataset("events", "events", rows)


def ten_times(data: Dataset) -> Dataset:
    return replace(data, name=f"{data.name}-long", rows=10 * data.rows, days=10 * data.days)


def shuffled(rows: int) -> Dataset:
    return Dataset("shuffled", "Shuffled times", rows, time=f"(h/3)%{90 * DAY}")


def tiny() -> Dataset:
    return Dataset("tiny", "1,000 rows", 1000)


def group_per_row(rows: int) -> Dataset:
    return Dataset("unique", "A group per row", rows, group="value")


def untuned(rows: int) -> list[Dataset]:
    text_table = EVENTS_TABLE.replace("ts INTEGER", "ts TEXT")
    share = "(h%1000000)"
    cubed = f"{share}*{share}/1000000*{share}/100000000"
    lateness = f"(h/17)%{7 * DAY}"
    late = f"{{steady}} - CASE WHEN (h/1000)%50 = 0 THEN {lateness} ELSE 0 END"
    keyed = (
        f"CREATE TABLE events({EVENT_COLUMNS.format('')}, PRIMARY KEY(host, ts, id)) WITHOUT ROWID"
    )
    return [
        Dataset("text", "Text times", rows, schema=text_table, text_times=True),
        Dataset("skewed", "10,000 skewed groups", rows, group=cubed),
        Dataset("million", "A million groups", rows, group="value*7919%1000000"),
        Dataset("late", "2% late rows", rows, time=late),
        shuffled(rows),
        Dataset("keyed", "WITHOUT ROWID", rows, schema=keyed),
        tiny(),
    ]


def logs(rows: int) -> Dataset:
    return Dataset(
        "logs",
        "A day of debug logs",
        rows,
        days=1,
        table="logs",
        schema="CREATE TABLE logs(id INTEGER PRIMARY KEY, ts INTEGER NOT NULL, "
        "data_set TEXT NOT NULL, severity TEXT NOT NULL)",
        key="data_set",
        amount="",
        others="'set-'||(h%50) AS data_set, 'debug' AS severity",
    )


def flights(path: Path) -> Dataset:
    """nycflights13, as a table flights(ts, carrier, distance, dep_delay) in epoch seconds."""
    return Dataset(
        "flights",
        "The flights",
        336776,
        days=365,
        start=1356998400,
        table="flights",
        key="carrier",
        amount="distance",
        level="dep_delay",
        source=path,
    )
