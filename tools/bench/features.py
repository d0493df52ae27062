"""Sections on each added aggregate and each kind of view, beside DuckDB on its own table."""

from dataclasses import dataclass, replace

from .datasets import DAY
from .questions import DISTINCT_USERS, IN_WINDOW, PerRegion, create_view
from .run import Run
from .sides import EXACT, Side

# DuckDB's sketches promise no bound, so only a wild answer fails.
DUCKDB_SKETCH_TOLERANCE = 0.6


@dataclass(frozen=True)
class Aggregate:
    question: PerRegion
    exact: str = ""  # in DuckDB, if it is spelled otherwise
    sketch: str = ""  # DuckDB's own approximation
    tolerance: float = EXACT


AGGREGATES = [
    Aggregate(DISTINCT_USERS),
    Aggregate(PerRegion("texts", "count(DISTINCT 'user-' || uid)")),
    Aggregate(PerRegion("reals", "count(DISTINCT latency)")),
    # Neither a number in fixed text nor a short decimal, which are kept as integers are.
    Aggregate(PerRegion("hashes", "count(DISTINCT printf('%x', uid * 2654435761))")),
    Aggregate(PerRegion("fractions", "count(DISTINCT latency / 3.1e0)")),
    Aggregate(PerRegion("sums", "sum(DISTINCT bytes)")),
    Aggregate(PerRegion("means", "avg(DISTINCT bytes)")),
    # Five standard errors, since some hundreds of answers are checked.
    Aggregate(
        PerRegion("roughly", "approx_count_distinct(uid)"),
        "count(DISTINCT uid)",
        "approx_count_distinct(uid)",
        0.04,
    ),
    Aggregate(
        PerRegion("p95", "approx_percentile(latency, 0.95)"),
        "quantile_disc(latency, 0.95)",
        "approx_quantile(latency, 0.95)",
        0.01,
    ),
    Aggregate(PerRegion("variances", "var_pop(latency)")),
    Aggregate(PerRegion("deviations", "stddev_samp(latency)")),
    Aggregate(PerRegion("firsts", "arg_min(latency, id)")),
    Aggregate(PerRegion("lasts", "arg_max(host, id)")),
]


def aggregates(run: Run) -> None:
    """Each added aggregate."""
    data = run.events
    path = run.databases.views(data, "aggregates", [each.question.create() for each in AGGREGATES])
    for each in AGGREGATES:
        question = each.question
        with run.result("Aggregates per region over 30 days", f"`{question.aggregate}`") as result:
            view = run.on_view(data, path, question.on_view())
            sides: list[Side] = [
                replace(view, tolerance=each.tolerance),
                run.on_duckdb(data, question.on_table(each.exact)),
            ]
            if each.sketch:
                sketch = run.on_duckdb(data, question.on_table(each.sketch), "DuckDB sketch")
                sides.append(replace(sketch, tolerance=DUCKDB_SKETCH_TOLERANCE))
            result.figures = run.race(sides, run.windows(data, 30 * DAY), judge=1)


@dataclass(frozen=True)
class Kind:
    title: str
    create: str
    on_view: str
    on_duckdb: str
    length: int = 30 * DAY


TEAMS = (
    "WITH RECURSIVE s(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM s WHERE i < 99) "
    "SELECT 'host-' || i AS host, 'team-' || (i % 7) AS team FROM s"
)
DUCKDB_TEAMS = "SELECT 'host-' || range AS host, 'team-' || (range % 7) AS team FROM range(100)"
SLOW = "SELECT id, ts, host, latency FROM events WHERE latency >= 999"
BY_TEAM = "SELECT team, count(*), avg(latency) FROM events JOIN {} ON teams.host = events.host"
RANKED = "SELECT host, rank() OVER (ORDER BY sum(bytes)) AS place FROM events GROUP BY host"
ZONE = "'America/New_York'"
LOCAL_DAY = f"timezone({ZONE}, date_trunc('day', timezone({ZONE}, to_timestamp(hour))))"
RARE = "FROM events WHERE latency >= 999.9"

KINDS = [
    Kind(
        "Row view: the slowest 0.1%, 30 days",
        create_view("slow", SLOW),
        "SELECT * FROM slow(:start, :end)",
        f"{SLOW} AND {IN_WINDOW}",
    ),
    Kind(
        "Join view: per team, 30 days",
        f"CREATE TABLE teams(host TEXT PRIMARY KEY, team TEXT); INSERT INTO teams {TEAMS};"
        + create_view("per_team", BY_TEAM.format("teams") + " GROUP BY team"),
        "SELECT * FROM per_team(:start, :end)",
        BY_TEAM.format(f"({DUCKDB_TEAMS}) AS teams") + f" WHERE {IN_WINDOW} GROUP BY team",
    ),
    Kind(
        "Snapshot view: hosts ranked over all rows",
        create_view("ranked", RANKED, "snapshot = true"),
        "SELECT * FROM ranked",
        RANKED,
    ),
    # DuckDB is many times faster if it converts each hour to the zone, and not each row.
    Kind(
        "New York days over 90 days",
        create_view(
            "local", "SELECT count(*), sum(bytes) FROM events", f"time = ts, time_zone = {ZONE}"
        ),
        "SELECT bucket, * FROM local(:start, :end, '1d')",
        f"SELECT epoch({LOCAL_DAY}), sum(n), sum(amount) FROM (SELECT ts/3600*3600 AS hour, "
        f"count(*) AS n, sum(bytes) AS amount FROM events WHERE {IN_WINDOW} GROUP BY 1) GROUP BY 1",
        90 * DAY,
    ),
    Kind(
        "Hours with gaps filled, 30 days",
        create_view("rare", f"SELECT count(*), max(bytes) {RARE}"),
        "SELECT bucket, * FROM rare(:start, :end, '1h', 'empty')",
        "SELECT range, coalesce(n, 0), peak FROM range(:start/3600*3600, :end, 3600) LEFT JOIN "
        f"(SELECT ts/3600*3600 AS hour, count(*) AS n, max(bytes) AS peak {RARE} AND {IN_WINDOW} "
        "GROUP BY 1) ON hour = range",
    ),
]


def kinds(run: Run) -> None:
    """Each kind of view, time zones and gap filling."""
    data = run.events
    path = run.databases.views(data, "kinds", [kind.create for kind in KINDS])
    for kind in KINDS:
        with run.result("Kinds of view", kind.title) as result:
            sides = [run.on_view(data, path, kind.on_view), run.on_duckdb(data, kind.on_duckdb)]
            result.figures = run.race(sides, run.windows(data, kind.length))
