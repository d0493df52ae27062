"""SQLAlchemy's queries name only the table. One argument of the engine routes them to a view."""

from datetime import datetime, timedelta

import sqlalchemy as sa
import sqlite_mview

engine = sa.create_engine("sqlite://", connect_args={"factory": sqlite_mview.Connection})

orders = sa.Table(
    "orders",
    sa.MetaData(),
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("ts", sa.DateTime),
    sa.Column("product", sa.String),
    sa.Column("price", sa.Float),
)
start = datetime(2024, 3, 1)
products = ["cocoa", "juice", "tea"]

with engine.begin() as db:
    orders.create(db)
    db.exec_driver_sql(
        "CREATE VIRTUAL TABLE sales USING mview("
        "  (SELECT product, sum(price) FROM orders GROUP BY product), time = ts)"
    )
    db.execute(
        orders.insert(),
        [
            {"ts": start + timedelta(seconds=i), "product": products[i % 3], "price": i % 10}
            for i in range(100_000)
        ],
    )

with engine.connect() as db:
    query = (
        sa.select(orders.c.product, sa.func.count(), sa.func.sum(orders.c.price))
        .where(orders.c.ts >= start)
        .group_by(orders.c.product)
    )
    for row in db.execute(query):
        print(*row)
    print("routed", db.scalar(sa.text("SELECT value FROM mview_stats WHERE metric = 'hits'")))
