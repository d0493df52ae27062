"""Running the main job (job.sql) and judging it (report.sql), whatever carries mview."""

import os
import subprocess
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Union

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("MVIEW_BUILD", ROOT / "build"))
EXAMPLES = ROOT / "docs/examples"
VERDICTS = 10
EXAMPLE_OUTPUT = ["cocoa 33334 150003.0", "juice 33333 149997.0", "tea 33333 150000.0"]

Word = Union[str, Path]
Runner = Callable[[Path, Path], str]  # given a database and a script, returns what that prints


class JobCase(unittest.TestCase):
    """Each test has a folder of its own, outside the checkout."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="mview ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(self, *command: Word, **variables: str) -> str:
        # A make started from here is a user's, and not a part of the one that runs the tests.
        inherited = {name: value for name, value in os.environ.items() if "MAKE" not in name}
        done = subprocess.run(
            command, cwd=self.folder, env=inherited | variables, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout

    def report(self, run: Runner, database: Path) -> str:
        """Returns the figures that only mview can give."""
        *verdicts, figures = run(database, HERE / "report.sql").splitlines()
        self.assertEqual([line.split()[-1] for line in verdicts], ["ok"] * VERDICTS, verdicts)
        return figures

    def do_job(self, run: Runner) -> Path:
        database = Path(tempfile.mkdtemp(dir=self.folder), "job.db")
        run(database, HERE / "job.sql")
        self.report(run, database)
        return database

    def check_embedding(self, *command: Word) -> None:
        """The command runs docs/examples/embed.c."""
        output = self.call(*command, "embed.db").splitlines()
        self.assertEqual(output, [*EXAMPLE_OUTPUT, "routed 1", "raw rows 0"])
