"""Times mview beside SQLite and DuckDB, and checks every answer.

It ends with status 1 if an answer was wrong or a call failed. A missed target is only reported."""

import argparse
import gc
import os
import platform
import random
import re
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path

from . import building, chart, features, interfaces, reading, report, writing
from .databases import Databases, duckdb
from .run import FAILURES, Run

SECTIONS: list[Callable[[Run], None]] = [
    reading.queries,
    building.build,
    writing.ingest,
    writing.commits,
    reading.updates,
    reading.unfriendly,
    reading.untuned,
    features.aggregates,
    features.kinds,
    interfaces.routes,
    interfaces.rewriter,
    interfaces.loading,
    interfaces.management,
    building.growth,
    reading.logs,
]
FULL_ROWS = 10_000_000


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {section.__name__:12}{section.__doc__}" for section in SECTIONS)
    parser = argparse.ArgumentParser(
        "bench",
        description=__doc__,
        epilog=f"sections:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", help="those to run; all by default")
    parser.add_argument("--build", type=Path, default=Path("build"), help="where mview.so is")
    parser.add_argument("--data", type=Path, help="where to keep databases; BUILD/bench by default")
    parser.add_argument("--quick", action="store_true", help="a fiftieth of the rows")
    parser.add_argument("--flights", type=Path, help="a database with the table `flights`")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="for windows")
    parser.add_argument("--patience", type=float, help="seconds after which a side stops repeating")
    parser.add_argument(
        "--reuse-views", action="store_true", help="keep views that an earlier mview.so built"
    )
    arguments = parser.parse_args()
    for name in set(arguments.sections) - {section.__name__ for section in SECTIONS}:
        parser.error(f"there is no section {name!r}; --help lists them")
    if arguments.flights and not arguments.flights.is_file():
        parser.error(f"there is no file {arguments.flights}")
    return arguments


def describe_setting(run: Run, seed: int) -> dict[str, str]:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text() if details.exists() else "")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return {
        "Machine": f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"{memory:.0f} GB, {platform.system()}",
        "Peers": f"SQLite {sqlite3.sqlite_version}, DuckDB {duckdb.__version__}",
        "Events": f"{run.rows:,} rows"
        + ("" if run.rows == FULL_ROWS else f" (the targets are for {FULL_ROWS:,})"),
        "Windows": f"up to {run.repetitions} for each query, from seed {seed}",
    }


def run_section(run: Run, section: Callable[[Run], None]) -> None:
    """A failure outside any one measurement ends the section, and becomes a result of its own."""
    print(f"{section.__name__}: {section.__doc__}", file=sys.stderr, flush=True)
    try:
        section(run)
    except FAILURES as error:
        run.record(
            "Sections that could not finish", report.Result(section.__name__, failure=str(error))
        )


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    mode = "quick" if arguments.quick else "full"
    folder = (arguments.data or build / "bench").resolve() / mode
    folder.mkdir(parents=True, exist_ok=True)
    run = Run(
        build,
        Databases(folder, build / "mview.so", arguments.reuse_views),
        rows=FULL_ROWS // 50 if arguments.quick else FULL_ROWS,
        repetitions=9 if arguments.quick else 41,
        patience=arguments.patience or (0.2 if arguments.quick else 2),
        chance=random.Random(arguments.seed),
        flights=arguments.flights and arguments.flights.resolve(),
    )
    gc.disable()  # so that no collection lands in a timed call
    for section in SECTIONS:
        if section.__name__ in arguments.sections or not arguments.sections:
            run_section(run, section)

    setting = describe_setting(run, arguments.seed)
    markdown = report.as_markdown(setting, run.tables)
    outputs = {"md": markdown, "json": report.as_json(setting, run.tables)}
    charted = [result for result in run.tables.get(reading.WARM, []) if result.figures]
    if charted:
        outputs["svg"] = chart.as_svg(
            f"Warm queries on {run.rows:,} rows; shorter is faster", charted
        )
    print(markdown)
    for suffix, content in outputs.items():
        path = build / "bench" / f"{mode}.{suffix}"
        path.write_text(content)
        print(f"Wrote {path}", file=sys.stderr)
    return any(result.failure for results in run.tables.values() for result in results)


if __name__ == "__main__":
    sys.exit(main())
