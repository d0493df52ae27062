"""Usage: run_sql.py DATABASE SCRIPT
As run_sql.c, through the Python package."""

import sqlite3
import sys
from pathlib import Path

import sqlite_mview

db = sqlite3.connect(sys.argv[1], isolation_level=None)
sqlite_mview.load(db)
for statement in Path(sys.argv[2]).read_text("utf-8").split(";\n"):
    for row in db.execute(statement):
        print(row[0])
db.close()
