#!/usr/bin/env python3
"""Runs the examples of each page of the manual in order, in an empty folder of its own.

An `sql` block runs in the stock shell on shop.db, and a comment after a statement is a line that
it must print. An `sh` block runs if it starts with `mview` or `sqlite3`; the others are builds and
installs, which have make targets of their own.
"""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MVIEW_BUILD", ROOT / "build")).resolve()
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)


def examples(page):
    """Neighbouring SQL blocks share a connection."""
    found = []
    for language, text in FENCED.findall(page.read_text()):
        if language == "sql" and found and found[-1][0] == "sql":
            found[-1][1] += text
        elif language == "sql" or (language == "sh" and text.startswith(("mview", "sqlite3"))):
            found.append([language, text])
    return found


class Manual(unittest.TestCase):
    def run_example(self, language, text, folder):
        shell = ["sqlite3", "-bail", "-cmd", ".load build/mview", "shop.db"]
        done = subprocess.run(
            shell if language == "sql" else ["sh", "-e"],
            input=text,
            cwd=folder,
            env={**os.environ, "PATH": f"{BUILD}/bin:{os.environ['PATH']}"},
            text=True,
            capture_output=True,
            timeout=60,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        for line in re.findall(r";\s+-- (.*)", text) if language == "sql" else []:
            self.assertIn(line, done.stdout.splitlines())

    def test_every_example_runs_and_prints_what_it_says(self):
        self.assertTrue(examples(PAGES[0]))
        for page in PAGES:
            with self.subTest(page.name), tempfile.TemporaryDirectory() as folder:
                Path(folder, "build").symlink_to(BUILD)
                for language, text in examples(page):
                    self.run_example(language, text, folder)

    def test_every_page_is_well_formed(self):
        """A broken fence would also hide its example from the test above."""
        for page in [*PAGES, ROOT / "CHANGELOG.md"]:
            with self.subTest(page.name):
                prose = FENCED.sub("", page.read_text())
                self.assertRegex(prose, r"\A# \w")
                for line in prose.splitlines():
                    self.assertNotRegex(line, r"```|^#+[^# ]", "a broken fence or heading")
                for table in re.findall(r"^\|.*(?:\n.+)*", prose, re.M):
                    bars = {len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}
                    self.assertEqual(len(bars), 1, f"rows of unequal length in\n{table}")

    def test_every_link_leads_to_a_file(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
                with self.subTest(f"{page.name}: {target}"):
                    self.assertTrue((page.parent / target).exists())


if __name__ == "__main__":
    unittest.main()
