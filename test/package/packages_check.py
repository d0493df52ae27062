"""The main job, outside the checkout, from each form in which mview is shipped."""

import os
import shlex
import shutil
import sys
import unittest
from pathlib import Path

from job import BUILD, EXAMPLE_OUTPUT, EXAMPLES, HERE, ROOT, JobCase, Runner, Word

DIST = BUILD / "dist"
NODE_MODULES = BUILD / "node/node_modules"
SQLITE_SOURCE = NODE_MODULES / "better-sqlite3/deps/sqlite3"
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Werror"]


class Case(JobCase):
    def shell(self, extension: Path) -> Runner:
        load = f'.load "{extension}"'
        return lambda database, script: self.call(
            "sqlite3", "-init", os.devnull, "-bail", database, load, f'.read "{script}"'
        )

    def program(self, *command: Word, **variables: str) -> Runner:
        return lambda database, script: self.call(*command, database, script, **variables)

    def check_exports(self, shared: Word, static: Word) -> None:
        paths = self.folder / shared, self.folder / static
        self.call("env", "-C", ROOT, "tools/lint/exports.sh", *paths)

    def repository(self) -> Path:
        """The checkout as it is now, committed or not."""
        folder = self.folder / "repository"
        shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", "build"))
        git: list[Word] = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test"]
        for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
            self.call(*git, *step)
        return folder


class Prefix(Case):
    def make(self, *words: str) -> None:
        self.call("make", "-C", ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}", *words)

    def files(self, folder: Path) -> list[str]:
        return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())

    def test_job_tool_and_embedding(self) -> None:
        prefix = self.folder / "a prefix"
        self.make("install", f"PREFIX={prefix}")
        self.check_exports(prefix / "lib/mview.so", prefix / "lib/libmview.a")
        database = self.do_job(self.shell(prefix / "lib/mview"))
        self.assertIn("sales", self.call(prefix / "bin/mview", database, "list"))
        search = str(prefix / "lib/pkgconfig")
        flags = self.call("pkg-config", "--cflags", "--libs", "mview", PKG_CONFIG_PATH=search)
        self.call("cc", EXAMPLES / "embed.c", *STRICT, *shlex.split(flags), "-o", "embed")
        self.check_embedding("./embed")

    def test_staging_and_uninstalling(self) -> None:
        stage = self.folder / "stage"
        self.make("install", f"DESTDIR={stage}", "PREFIX=/opt/x")
        self.assertEqual(
            self.files(stage / "opt/x"),
            "bin/mview include/mview.h lib/libmview.a lib/mview.so lib/pkgconfig/mview.pc "
            "share/man/man1/mview.1".split(),
        )
        self.assertIn("prefix=/opt/x\n", (stage / "opt/x/lib/pkgconfig/mview.pc").read_text())
        (stage / "opt/x/lib/other.so").touch()
        self.make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/x")
        self.assertEqual(self.files(stage), ["opt/x/lib/other.so"])


class Amalgamation(Case):
    def setUp(self) -> None:
        super().setUp()
        shutil.copy(DIST / "mview.c", self.folder)
        for name in ("xxhash.h", "mview.h"):
            (self.folder / name).write_text("#error mview.c must need no other file\n")

    def test_loadable_and_static(self) -> None:
        compile_one = ["cc", *STRICT, "-I.", "mview.c"]
        self.call(*compile_one, "-fPIC", "-shared", "-lm", "-pthread", "-o", "mview.so")
        self.call(*compile_one, "-std=c23", "-DSQLITE_CORE", "-c")
        self.call("clang-22", "-std=c23", *compile_one[1:], "-fsyntax-only")
        self.check_exports("mview.so", "mview.o")
        self.do_job(self.shell(self.folder / "mview"))
        libraries = ["-lsqlite3", "-lm", "-pthread"]
        self.call("cc", "-I", DIST, EXAMPLES / "embed.c", "mview.o", *libraries, "-o", "embed")
        self.check_embedding("./embed")

    def test_with_a_sqlite_that_loads_no_extensions(self) -> None:
        flags: list[Word] = ["-DSQLITE_OMIT_LOAD_EXTENSION", "-DLINKED", "-I", SQLITE_SOURCE]
        sources: list[Word] = ["mview.c", SQLITE_SOURCE / "sqlite3.c", HERE / "run_sql.c"]
        self.call("cc", *flags, "-I", DIST, *sources, "-lm", "-pthread", "-o", "run")
        self.do_job(self.program("./run"))


class Python(Case):
    def install(self, source: Word) -> Path:
        self.call(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
        python = self.folder / "venv/bin/python"
        self.call(python, "-m", "pip", "install", "--no-index", source, CFLAGS="-O0")
        self.do_job(self.program(python, HERE / "run_sql.py"))
        return python

    def test_wheel(self) -> None:
        python = self.install(next(DIST.glob("sqlite_mview-*.whl")))
        self.assertIn("Yann Collet", next(self.folder.rglob("sqlite_mview/NOTICE")).read_text())
        self.call(python, "-B", HERE / "routing_check.py")
        output = self.call(python, EXAMPLES / "with_sqlalchemy.py").splitlines()
        self.assertEqual(output, [*EXAMPLE_OUTPUT, "routed 1"])

    def test_git_url(self) -> None:
        self.install(f"git+{self.repository().as_uri()}")


class Node(Case):
    def install(self, source: Word) -> None:
        (self.folder / "package.json").write_text("{}")
        self.call("npm", "install", "--offline", "--no-audit", source, CFLAGS="-O0")
        shutil.copy(HERE / "run_sql.mjs", self.folder)
        self.do_job(self.program("node", "run_sql.mjs", NODE_PATH=str(NODE_MODULES)))

    def test_package(self) -> None:
        self.install(next(DIST.glob("sqlite-mview-*.tgz")))
        shutil.copy(HERE / "typed.ts", self.folder)
        (self.folder / "node_modules/@types").symlink_to(NODE_MODULES / "@types")
        flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"]
        self.call(NODE_MODULES / ".bin/tsc", *flags, "typed.ts")

    def test_git_url(self) -> None:
        self.install(f"git+file://{self.repository()}")


if __name__ == "__main__":
    unittest.main()
