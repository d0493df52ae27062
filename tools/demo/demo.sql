.mode box
.print
.print "1. A million orders over 90 days, in an ordinary table."
CREATE TABLE orders(id INTEGER PRIMARY KEY, ts TEXT, product TEXT, status TEXT, cents INTEGER);
INSERT INTO orders(ts, product, status, cents)
SELECT datetime('2024-01-01', (value * 7776 / 1000) || ' seconds'),
       CASE dice % 5 WHEN 0 THEN 'cocoa' WHEN 1 THEN 'juice' WHEN 2 THEN 'tea' ELSE 'coffee' END,
       iif(dice % 19 = 0, 'refunded', 'paid'),
       200 + dice % 5 * 40 + dice % 301
FROM (SELECT value, value * 2654435761 % 4294967291 AS dice FROM generate_series(0, 999999));

.print
.print "2. A view of it."
CREATE VIRTUAL TABLE sales USING mview(
  (SELECT product, count(*) AS n, sum(cents) AS cents, max(cents) AS dearest
     FROM orders WHERE status = 'paid' GROUP BY product),
  time = ts, time_bucket = '1h');
.mode list
.headers off
SELECT sql || ';' FROM sqlite_master WHERE name = 'sales';
.mode box

.print
.print "3. A window that starts and ends off the hour falls into pieces. Few rows are read raw."
SELECT * FROM mview_explain('sales', '2024-01-10 11:22', '2024-03-20 17:45');

.print
.print "4. The answer: SELECT * FROM sales('2024-01-10 11:22', '2024-03-20 17:45')"
.timer on
SELECT * FROM sales('2024-01-10 11:22', '2024-03-20 17:45');
.timer off

.print
.print "5. Plain SQLite gives the same answer from the table."
.timer on
SELECT product, count(*) AS n, sum(cents) AS cents, max(cents) AS dearest FROM orders
WHERE status = 'paid' AND ts >= '2024-01-10 11:22' AND ts < '2024-03-20 17:45' GROUP BY product;
.timer off

.print
.print "6. A late order of tea for 9999 cents shows at once, with no refresh."
INSERT INTO orders(ts, product, status, cents) VALUES ('2024-02-01 09:00', 'tea', 'paid', 9999);
SELECT * FROM sales('2024-01-10 11:22', '2024-03-20 17:45') WHERE product = 'tea';
