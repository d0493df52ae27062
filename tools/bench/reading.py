"""Sections on the speed of queries: the main questions, and the same ones on other data."""

from dataclasses import replace

from . import datasets, questions
from .databases import execute
from .datasets import DAY, HOUR, Dataset
from .questions import DAILY, DISTINCT_TITLE, DISTINCT_USERS, PER_HOST, Question
from .report import Target
from .run import Run
from .sides import OnSqlite, Side

WARM = "Queries, warm"


def queries(run: Run) -> None:
    """The dashboard questions beside all peers, warm and on a new connection."""
    data = run.events
    path = run.dashboard(data)
    for warm, table in ((True, WARM), (False, "Queries, each the first of a new connection")):
        for question in questions.DASHBOARD:
            with run.result(table, question.title) as result:
                sides = [
                    run.on_view(data, path, question.on_view(data)),
                    *run.peers(data, question),
                ]
                windows = run.windows(data, question.length, question.live)
                result.figures = run.race(sides, windows, warm)
                result.at_least(question.target if warm else None)
                if question.live and warm:
                    result.note = f"{run.raw_rows(path):,} rows in the tail"
        with run.result(table, DISTINCT_TITLE) as result:
            sides = [
                run.on_view(data, path, DISTINCT_USERS.on_view()),
                run.on_sqlite(data, DISTINCT_USERS.on_table()),
                run.on_duckdb(data, DISTINCT_USERS.on_table()),
            ]
            result.figures = run.race(sides, run.windows(data, 30 * DAY), warm)
            result.at_least(10 if warm else None)


def updates(run: Run) -> None:
    """The 30-day question after scattered updates by a writer that has not loaded mview."""
    data = run.events
    ids = ",".join(str(id) for id in run.chance.sample(range(1, data.rows + 1), 1000))
    with (
        run.result(
            "After updates", "Per host over 30 days, after 1,000 scattered updates"
        ) as result,
        run.databases.scratch("views.db", run.dashboard(data)) as views,
        run.databases.scratch("peer.db", run.databases.sqlite(data)) as peer,
    ):
        for path in (views, peer):
            execute(
                path, f"UPDATE events SET bytes = bytes + 1, latency = 1000 WHERE id IN ({ids})"
            )
        sides = [
            run.on_view(data, views, PER_HOST.on_view(data)),
            OnSqlite("SQLite", peer, PER_HOST.on_table(data)),
        ]
        # SQLite is slow, and must check every answer.
        result.figures = run.race(sides, run.windows(data, PER_HOST.length)[:6])
        result.at_least(10)


def _against_all(run: Run, table: str, data: Dataset, question: Question, view: Side) -> None:
    for warm in (True, False):
        with run.result(
            table if warm else f"{table}, each query the first of a new connection",
            f"{data.title}: {question.title}" + ("" if warm else ", new connection"),
        ) as result:
            windows = run.windows(data, question.length)
            result.figures = run.race([view, *run.peers(data, question)], windows, warm)


def untuned(run: Run) -> None:
    """Other shapes of data, with a quarter of the rows, and the flights if they are given."""
    real = [datasets.flights(run.flights)] if run.flights else []
    for data in real + datasets.untuned(run.rows // 4):
        script = [questions.per_key_view(data), questions.overall_view(data)]
        path = run.databases.views(data, "views", script)
        for question in (
            replace(PER_HOST, title="per group, 30 days"),
            replace(DAILY, title="daily, 90 days"),
        ):
            view = run.on_view(data, path, question.on_view(data))
            _against_all(run, "Other data", data, question, view)


def logs(run: Run) -> None:
    """A day of debug logs with ten times the rows, counted per data set."""
    data = datasets.logs(10 * run.rows)
    buckets = {"hourly": "1h", "daily": "1d"}
    script = [
        questions.per_key_view(data, name, f"time = ts, time_bucket = '{bucket}'")
        for name, bucket in buckets.items()
    ]
    path = run.databases.views(data, "views", script)
    question = Question("", DAY)
    windows = run.windows(data, DAY)
    # SQLite takes most of a minute for each scan, so it runs beside the first view only.
    peers = run.peers(data, question)
    for name in buckets:
        with run.result(
            f"{data.rows:,} log rows in a day", f"Per data set, {name} buckets"
        ) as result:
            view = run.on_view(data, path, question.on_view(data, name))
            result.figures = run.race([view, *peers[name == "daily" :]], windows)


def unfriendly(run: Run) -> None:
    """Data that a view cannot help with, beside SQLite with the same indexes."""
    rows = run.rows // 4
    for data in (datasets.shuffled(rows), datasets.group_per_row(rows // 2), datasets.tiny()):
        for indexed in (False, True):
            script = [questions.time_index(data)] * indexed + [questions.per_key_view(data)]
            path = run.databases.views(data, "indexed" if indexed else "unindexed", script)
            for span, length in (("30 days", 30 * DAY), ("6 hours", 6 * HOUR)):
                title = f"{data.title}, {'an' if indexed else 'no'} index on ts, {span}"
                with run.result("Unfriendly data", title) as result:
                    sides = [
                        run.on_view(data, path, PER_HOST.on_view(data)),
                        OnSqlite("SQLite", path, PER_HOST.on_table(data)),
                    ]
                    count = None if data.rows <= 100000 else 8
                    result.figures = run.race(sides, run.windows(data, length)[:count])
                    limit = 1.2 * result.figures["SQLite"] + 0.05
                    result.target = Target("within 1.2x plus 50 µs", result.own <= limit)
