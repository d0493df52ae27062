"""A database written on each platform is read, checked and written to on the others."""

import re
import unittest
from pathlib import Path

from job import BUILD, ROOT, JobCase, Runner

CROSS = BUILD / "cross"
PUBLIC = set(re.findall(r"^MVIEW_API \w+ (\w+)", (ROOT / "include/mview.h").read_text(), re.M))
WINE = [
    "env",
    f"WINEPREFIX={CROSS}/wine",
    f"WINEPATH={CROSS}/windows/sqlite/Library/bin",
    "WINEDEBUG=-all",
    "TZDIR=/usr/share/zoneinfo",
    "wine",
]
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
PLATFORMS: dict[str, tuple[list[str], Path, Path]] = {
    "native": ([], CROSS / "native/run_sql", BUILD / "mview.so"),
    "arm64": (QEMU, CROSS / "arm64/run_sql", CROSS / "arm64/mview.so"),
    "windows": (WINE, CROSS / "windows/run_sql.exe", CROSS / "windows/mview.dll"),
}
MORE_WRITES = """
UPDATE orders SET price = price / 3, buyer = -buyer WHERE id % 4000 = 1;
INSERT INTO orders(ts, product, buyer, price)
SELECT datetime(ts, '+40 days'), product, id, price FROM orders WHERE id < 1200;
SELECT * FROM mview_refresh();
"""


class Platforms(JobCase):
    def runner(self, platform: str) -> Runner:
        emulator, program, extension = PLATFORMS[platform]
        return lambda database, script: self.call(*emulator, program, database, script, extension)

    def test_files_move_between_platforms(self) -> None:
        runners = [self.runner(platform) for platform in PLATFORMS]
        databases = [self.do_job(run) for run in runners]
        figures = {self.report(run, database) for run in runners for database in databases}
        self.assertEqual(len(figures), 1, figures)

        # Each then adds its partials to those of another.
        script = self.folder / "more.sql"
        script.write_text(MORE_WRITES)
        for run, database in zip(runners, databases[1:] + databases[:1]):
            run(database, script)
        later = {self.report(run, database) for run in runners for database in databases}
        self.assertEqual(len(later), 1, later)
        self.assertNotEqual(later, figures)

    def test_embedding_on_arm(self) -> None:
        self.check_embedding(*QEMU, CROSS / "arm64/embed")

    def test_embedding_on_windows(self) -> None:
        self.check_embedding(*WINE, CROSS / "windows/embed.exe")

    def test_exports_and_imports(self) -> None:
        library = CROSS / "arm64/mview.so"
        symbols = self.call("aarch64-linux-gnu-nm", "-Dj", "--defined-only", library)
        self.assertEqual(set(symbols.split()), PUBLIC)
        tables = self.call("x86_64-w64-mingw32-objdump", "-p", CROSS / "windows/mview.dll")
        self.assertEqual(set(re.findall(r"^\t\[ *\d+\] (\w+)$", tables, re.M)), PUBLIC)
        self.assertEqual(set(re.findall(r"DLL Name: (.*)", tables)), {"KERNEL32.dll", "msvcrt.dll"})


if __name__ == "__main__":
    unittest.main()
