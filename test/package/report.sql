-- What job.sql must have left: each row but the last ends in `ok`. That one has the figures that
-- plain SQL cannot give, to compare between builds.
WITH cut AS (SELECT * FROM orders WHERE ts >= '2024-03-04 11:22' AND ts < '2024-04-05 17:45'),
verdicts(name, good) AS (VALUES
  ('window', (
    SELECT count(*) = 3 FROM sales('2024-03-04 11:22', '2024-04-05 17:45') AS kept
      JOIN (SELECT product, count(*) AS n, sum(buyer) AS buyer_sum, max(price) AS dearest,
                   count(DISTINCT buyer) AS buyers, avg(price) AS plain_mean
              FROM cut GROUP BY product) USING (product, n, buyer_sum, dearest, buyers)
     WHERE abs(mean - plain_mean) < 1e-9)),
  ('partials', (
    SELECT sum(rows) > 15000 FROM mview_explain('sales', '2024-03-04 11:22', '2024-04-05 17:45')
     WHERE piece IN ('materialized', 'buckets'))),
  ('short day', (
    SELECT sum(n) = (SELECT count(*) FROM orders
                      WHERE ts >= '2024-03-30 23:00' AND ts < '2024-03-31 22:00')
      FROM sales(NULL, NULL, '1d') WHERE bucket = '2024-03-30 23:00:00')),
  ('join', (SELECT n FROM aisles WHERE aisle = 'hot')
           = (SELECT count(*) FROM orders WHERE product <> 'juice')),
  ('rows', (SELECT count(*), sum(id) FROM dear)
           = (SELECT count(*), sum(id) FROM orders WHERE price > 280)),
  ('snapshot', (SELECT * FROM menu) = 'café,juice,tea'),
  ('history', (SELECT * FROM levels) = (2000, 2001000)
              AND (SELECT min(level) FROM readings) = 1000),
  ('check', NOT EXISTS (SELECT 1 FROM mview_list AS list, mview_check(list.name))),
  ('state', (SELECT count(*) = 6 FROM mview_list WHERE state <> 'broken')),
  ('rewriter', (
    SELECT max(used) FROM mview_why('SELECT product, avg(price) FROM orders GROUP BY product'))))
SELECT name || ' ' || iif(good, 'ok', 'WRONG') FROM verdicts
UNION ALL
SELECT group_concat(printf('%.6f %d %.6f %.6f', spread, about, p90, latest), ', ') FROM sales;
