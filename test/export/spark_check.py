"""Merges exports with a real Spark, in local mode on loopback."""

import importlib
import tempfile
import unittest

import fleet

SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.warehouse.dir": tempfile.gettempdir(),
}


class SparkMerging(fleet.Merging):
    def merge(self) -> fleet.Rows:
        builder = importlib.import_module("pyspark.sql").SparkSession.builder
        spark = builder.config(map=SETTINGS).getOrCreate()
        spark.read.parquet(str(self.out)).createOrReplaceTempView("partials")
        query = (self.out / "_merge.spark.sql").read_text(encoding="utf-8")
        return [row.asDict() for row in spark.sql(query).collect()]


if __name__ == "__main__":
    unittest.main(verbosity=2)
