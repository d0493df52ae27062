"""Compares time_bucket() with Python's zoneinfo, in every zone, around each change of the clock.

Usage: zoneinfo_check.py EXTENSION

The expected buckets come from turning local times into instants, the opposite of what mview does.
"""

import subprocess
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo, available_timezones

HOUR = 3600
DAY = 24 * HOUR
EPOCH = datetime(1970, 1, 1)
END = int(datetime(2041, 1, 1, tzinfo=timezone.utc).timestamp())
LENGTHS = {"30m": HOUR // 2, "1h": HOUR, "6h": 6 * HOUR, "1d": DAY, "1w": 7 * DAY}
GRAINS = [*LENGTHS, "1mo"]
DISTANCES = [-DAY, -HOUR - 1, -1, 0, HOUR // 2, HOUR - 1, HOUR, 5 * HOUR, DAY]


def offset_at(zone: ZoneInfo, instant: int) -> timedelta:
    return datetime.fromtimestamp(instant, zone).utcoffset() or timedelta()


def change_between(zone: ZoneInfo, low: int, high: int) -> int:
    before = offset_at(zone, low)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if offset_at(zone, middle) == before else (low, middle)
    return high


def changes(zone: ZoneInfo) -> Iterator[int]:
    step = 3 * DAY  # since 1970, no offset has lasted less than six days
    before = offset_at(zone, 0)
    for instant in range(step, END, step):
        offset = offset_at(zone, instant)
        if offset != before:
            yield change_between(zone, instant - step, instant)
        before = offset


def round_down(clock: datetime, grain: str) -> datetime:
    if grain == "1mo":
        return datetime(clock.year, clock.month, 1)
    origin = EPOCH + timedelta(days=4 if grain == "1w" else 0)
    return clock - (clock - origin) % timedelta(seconds=LENGTHS[grain])


def starts_at(zone: ZoneInfo, mark: datetime, grain: str) -> list[int]:
    """The instants at which a bucket starts because the clock reaches `mark`."""
    first, second = (int(mark.replace(tzinfo=zone, fold=fold).timestamp()) for fold in (0, 1))
    if second < first:  # the clock jumped over it
        return [change_between(zone, second, first)]
    repeats = grain in ("30m", "1h", "6h") and LENGTHS[grain] <= second - first
    return [first, second] if repeats else [first]


def starts_near(zone: ZoneInfo, instants: list[int], grain: str) -> set[int]:
    """Holds the start of the bucket of each instant, among other starts."""
    clocks = {
        EPOCH + timedelta(seconds=instant) + offset_at(zone, near)
        for instant in instants
        for near in (instant - DAY, instant)
    }
    marks = {round_down(clock, grain) for clock in clocks}
    marks |= {round_down(mark - timedelta(seconds=1), grain) for mark in marks}
    return {start for mark in marks for start in starts_at(zone, mark, grain)}


def check_zone(extension: str, name: str) -> tuple[int, list[str]]:
    """Gives the number of buckets compared, and the differences."""
    zone = ZoneInfo(name)
    groups = [[change + distance for distance in DISTANCES] for change in [END, *changes(zone)]]
    columns = ", ".join(f"time_bucket('{grain}', value, '{name}')" for grain in GRAINS)
    instants = [instant for group in groups for instant in group]
    output = subprocess.run(
        ["sqlite3", "-init", "/dev/null", "-bail", "-cmd", f".load '{extension}'"],
        input=f"SELECT value, {columns} FROM json_each('{instants}');",
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    rows = [[int(field) for field in line.split("|")] for line in output.splitlines()]
    found = {row[0]: dict(zip(GRAINS, row[1:])) for row in rows}
    differences = []
    for group in groups:
        for grain in GRAINS:
            starts = starts_near(zone, group, grain)
            for instant in group:
                expected = max(start for start in starts if start <= instant)
                if found[instant][grain] != expected:
                    differences.append(
                        f"{name} {grain} at {instant}: {found[instant][grain]}, not {expected}"
                    )
    return len(instants) * len(GRAINS), differences


def main() -> int:
    names = sorted(available_timezones() - {"localtime"})
    results = [check_zone(sys.argv[1], name) for name in names]
    differences = [line for _, lines in results for line in lines]
    for line in differences[:50]:
        print(line)
    compared = sum(count for count, _ in results)
    print(f"{len(names)} zones, {compared} buckets, {len(differences)} differences")
    return 1 if differences or not names else 0


if __name__ == "__main__":
    sys.exit(main())
