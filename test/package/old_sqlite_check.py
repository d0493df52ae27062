"""An SQLite that is too old is refused by name. `make test-refusal` fetches one."""

import os
import subprocess
import unittest

from job import BUILD, JobCase, Word

RELEASE = BUILD / "sqlite/refused"
MESSAGE = r"mview: it needs SQLite 3\.38\.0 or newer, and this is 3\.37\.\d"


class Refusal(JobCase):
    def assert_refused(self, *command: Word, **variables: str) -> None:
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertRegex(done.stderr, MESSAGE)

    def test_the_extension(self) -> None:
        self.assert_refused(RELEASE / "bin/sqlite3", ":memory:", f".load '{BUILD}/mview'")

    def test_the_tool(self) -> None:
        database = self.folder / "shop.db"
        self.call("sqlite3", database, "CREATE TABLE orders(ts)")
        library = str(RELEASE / "lib/libsqlite3.so.0")
        self.assert_refused(BUILD / "bin/mview", database, "list", LD_PRELOAD=library)


if __name__ == "__main__":
    unittest.main()
