"""Checks that a folder of ext/ includes only those before it, and that tools/ includes none."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = "base time sql agg format view plan store engine advisor api".split()
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')


def faults(path: Path, allowed: list[str]) -> Iterator[str]:
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        match = INCLUDE.match(line)
        parts = Path(match[1]).parts if match else ()
        if ".." in parts or (len(parts) > 1 and parts[0] in set(LAYERS) - set(allowed)):
            yield f"{path}:{number}: may not include {'/'.join(parts)}"


def all_faults() -> Iterator[str]:
    for path in sorted(Path("ext").rglob("*.[ch]")):
        if path.parts[1] in LAYERS:
            yield from faults(path, LAYERS[: LAYERS.index(path.parts[1]) + 1])
        else:
            yield f"{path}: is in no layer; see {__file__}"
    for path in sorted(Path("tools").glob("*/*.[ch]")):
        yield from faults(path, [])


if __name__ == "__main__":
    sys.exit("\n".join(all_faults()) or None)
