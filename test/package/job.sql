-- The main job: a table, a view of each kind, later writes, and retired history.
CREATE TABLE products(name TEXT PRIMARY KEY, aisle TEXT) WITHOUT ROWID;
INSERT INTO products VALUES ('tea', 'hot'), ('café', 'hot'), ('juice', 'cold');

CREATE TABLE orders(id INTEGER PRIMARY KEY, ts TEXT, product TEXT, buyer INTEGER, price REAL);
WITH RECURSIVE n(i, dice) AS (
  SELECT 0, 1 UNION ALL SELECT i + 1, dice * 48271 % 2147483647 FROM n WHERE i < 19999)
INSERT INTO orders(ts, product, buyer, price)
SELECT datetime(1709251200 + i * 173, 'unixepoch'),
       CASE dice % 3 WHEN 0 THEN 'tea' WHEN 1 THEN 'café' ELSE 'juice' END,
       dice % 9001 * 1000003, nullif(dice % 2003, 7) / 7.0
FROM n;

CREATE VIRTUAL TABLE sales USING mview(
  (SELECT product, count(*) AS n, sum(buyer) AS buyer_sum, count(DISTINCT buyer) AS buyers,
          max(price) AS dearest, avg(price) AS mean, stddev_samp(price) AS spread,
          approx_count_distinct(buyer) AS about, approx_percentile(price, 0.9) AS p90,
          last(price, ts) AS latest
     FROM orders GROUP BY product),
  time = ts, time_zone = 'Europe/Berlin', shard_rows = 500);
CREATE VIRTUAL TABLE aisles USING mview(
  (SELECT aisle, count(*) AS n FROM orders JOIN products ON name = product GROUP BY aisle));
CREATE VIRTUAL TABLE dear USING mview((SELECT id, price FROM orders WHERE price > 280));
CREATE VIRTUAL TABLE menu USING mview((SELECT group_concat(name) FROM products), snapshot = true);

UPDATE orders SET price = 999.5 WHERE id = 7000;
DELETE FROM orders WHERE id BETWEEN 9000 AND 9100;
INSERT INTO orders(ts, product, buyer, price) VALUES ('2024-03-10 09:00:00', 'tea', -1, 0.25);

-- Where processors differ: NaN from infinities, and conversions that overflow.
CREATE TABLE oddities AS SELECT id % 4 AS kind, 2460000 + id / 9.0 AS day,
  CASE id % 8 WHEN 0 THEN 9e999 WHEN 1 THEN 1e308 WHEN 2 THEN -9.3e18 WHEN 3 THEN 5e-324
              WHEN 4 THEN -9e999 WHEN 5 THEN 1e308 WHEN 6 THEN 9.3e18 ELSE 'ÿ' END AS x
  FROM orders WHERE id <= 400;
CREATE VIRTUAL TABLE odd USING mview(
  (SELECT kind, total(x), min(x), approx_percentile(x, 0.5), approx_count_distinct(x), var_pop(x),
          count(DISTINCT x) FROM oddities GROUP BY kind),
  time = day, time_unit = julian, time_bucket = '1w', shard_rows = 20);

CREATE TABLE readings(ts INTEGER, level INTEGER);
INSERT INTO readings SELECT unixepoch(ts), id FROM orders WHERE id <= 2000;
CREATE VIRTUAL TABLE levels USING mview(
  (SELECT count(*) AS n, sum(level) AS total FROM readings), time = ts, shard_rows = 100);
SELECT * FROM mview_retire('readings', '2024-03-03');
