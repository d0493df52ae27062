"""The examples on the newest Datasette and SQLAlchemy, which this Python must have."""

import json
import sys
import unittest
import zipfile
from urllib.parse import urlencode

from job import BUILD, EXAMPLE_OUTPUT, EXAMPLES, HERE, JobCase, Word


class Examples(JobCase):
    def setUp(self) -> None:
        super().setUp()
        with zipfile.ZipFile(next(BUILD.glob("dist/*.whl"))) as wheel:
            wheel.extractall(self.folder / "packages")

    def python(self, *words: Word) -> str:
        return self.call(sys.executable, "-B", *words, PYTHONPATH=str(self.folder / "packages"))

    def test_datasette_on_a_read_only_file(self) -> None:
        database = self.do_job(lambda *paths: self.python(HERE / "run_sql.py", *paths))
        database.chmod(0o444)
        before = database.read_bytes()

        def get(path: str, **query: str) -> str:
            plugins = EXAMPLES / "datasette_plugins"
            serve: list[Word] = ["-m", "datasette", "-i", database, "--plugins-dir", plugins]
            return self.python(*serve, "--get", f"{path}?{urlencode(query)}")

        def rows(path: str, **query: str) -> list[dict[str, object]]:
            found: list[dict[str, object]] = json.loads(get(path, _shape="array", **query))
            return found

        window = {"from": "2024-03-04 11:22", "to": "2024-04-05 17:45"}
        plain = "SELECT product, count(*) n FROM orders WHERE ts >= :from AND ts < :to GROUP BY 1"
        self.assertEqual(
            rows("/job.json", sql="SELECT product, n FROM sales(:from, :to)", **window),
            rows("/job.json", sql=plain, **window),
        )
        pieces = rows("/job.json", sql="SELECT * FROM mview_explain('sales', :from, :to)", **window)
        self.assertIn("materialized", [row["piece"] for row in pieces])

        def page(**query: str) -> list[dict[str, object]]:
            found = rows("/job/sales.json", _sort="product", **query)
            return [{"product": row["product"], "n": row["n"]} for row in found]

        bounds = {f"window_{end}": time for end, time in window.items()}
        self.assertEqual(page(**bounds), rows("/job.json", sql=plain, **window))
        self.assertEqual([row["product"] for row in page(product="tea")], ["tea"])
        dear = json.loads(get("/job/dear.json", _sort_desc="price", _size="300"))
        rest = json.loads(get("/job/dear.json", _sort_desc="price", _size="300", _next=dear["next"]))
        self.assertEqual(
            sorted(row[0] for row in dear["rows"] + rest["rows"]),
            [row["id"] for row in rows("/job.json", sql="SELECT id FROM orders WHERE price > 280")],
        )
        self.assertIn("café", get("/job/sales", _facet="product"))
        self.assertIn("cold", get("/job/aisles"))
        self.assertIn("sales", get("/job"))
        self.assertEqual(database.read_bytes(), before)

    def test_sqlalchemy(self) -> None:
        output = self.python(EXAMPLES / "with_sqlalchemy.py").splitlines()
        self.assertEqual(output, [*EXAMPLE_OUTPUT, "routed 1"])

    def test_routing(self) -> None:
        self.python("-W", "error", HERE / "routing_check.py")


if __name__ == "__main__":
    unittest.main()
