#!/usr/bin/env python3
"""The sources compile as one file: no two headers declare one name."""

import sys
import unittest

from job import ROOT, JobCase


class Amalgamation(JobCase):
    def test_it_compiles_without_warnings(self) -> None:
        (self.folder / "hash.h").write_text("#include <xxhash.h>\n")
        code = self.call(sys.executable, ROOT / "tools/package/amalgamate.py", "hash.h")
        (self.folder / "mview.c").write_text(code, "utf-8")
        self.call("cc", "-fsyntax-only", "-Wall", "-Werror", "-fmax-errors=3", "mview.c")


if __name__ == "__main__":
    unittest.main()
