-- Made version-1.db with mview 0.1.0. Later releases must open that file, so never make it again.
-- `every_row` is a copy of `events` from before its old rows were retired.
PRAGMA page_size = 1024;
CREATE TABLE kinds(kind TEXT PRIMARY KEY, label TEXT) WITHOUT ROWID;
INSERT INTO kinds VALUES ('a', 'first'), ('b', 'second'), ('c', 'second');
CREATE TABLE events(id INTEGER PRIMARY KEY, ts, kind TEXT, who, amount, ratio REAL);
INSERT INTO events(ts, kind, who, amount, ratio)
SELECT iif(value % 7, 1700000000 + value * 600, datetime(1700000000 + value * 600, 'unixepoch')),
       char(97 + value % 3),
       CASE value % 5 WHEN 0 THEN iif(value % 3, 'user ', 'bot ') || (value % 4)
                      WHEN 1 THEN (value % 4 + 1) / iif(value % 3, 8.0, 7.0) ELSE value % 17 END,
       nullif(value * 37 % 101, 7), value * 13 % 50 / 8.0
FROM generate_series(1, 200);
CREATE TABLE every_row AS SELECT * FROM events;
CREATE VIRTUAL TABLE measures USING mview(
  (SELECT kind, count(*), count(amount), sum(amount), avg(ratio), min(who), max(ratio),
          count(DISTINCT who), var_pop(ratio), arg_max(who, id), arg_min(who, id),
          approx_count_distinct(who), approx_percentile(amount, 0.5)
     FROM events GROUP BY kind),
  time = ts, time_bucket = '6h', shard_rows = 5);
CREATE VIRTUAL TABLE labelled USING mview(
  (SELECT label, sum(amount) FROM events JOIN kinds USING (kind) GROUP BY label), time = ts);
CREATE VIRTUAL TABLE large USING mview((SELECT id, amount FROM events WHERE amount > 90), time = ts);
CREATE VIRTUAL TABLE ranked USING mview(
  (SELECT kind, rank() OVER (ORDER BY label) FROM kinds), snapshot = true);
SELECT * FROM mview_retire('events', '2023-11-15 12:00');
SELECT * FROM mview_alter('measures', 'upkeep = manual, comment = kept');
UPDATE events SET amount = 1000 WHERE id = 198;
UPDATE every_row SET amount = 1000 WHERE id = 198;
VACUUM;
