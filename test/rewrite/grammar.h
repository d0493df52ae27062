/* Random SQL for the rewriter. A rule is a name and its choices, with | between them; a choice that
 * is written twice is twice as likely. In a choice,
 *
 *   {name}    is a choice of that rule, and {name=} the same one again throughout the statement
 *   [x]       is a constant, which may become a parameter
 *   ^         stands for |
 *
 * The table is t(id, ts, k, g, m, v, x, note), and d(k, name, w) is a lookup table. {second},
 * {bound} and {stored} are random times. */
#ifndef TEST_REWRITE_GRAMMAR_H
#define TEST_REWRITE_GRAMMAR_H

typedef struct rule {
  const char *name, *choices;
} rule;

/* A way to store times. Its rules come before the general ones. */
typedef struct time_style {
  const char *type, *unit;
  const char *stored; /* the time of second {s=} */
  const char *moment; /* the arguments with which date functions read it */
  const char *bucket; /* expressions that suit it, beside those of dates */
} time_style;

#define SECOND_BUCKETS                                                                             \
  "ts / [{width=}] * [{width=}]|ts - ts % [{width}]|ts - ts % [{width=}]|ts / [{width}]|"          \
  "CAST(ts / [{width=}] AS INT) * [{width=}]|(ts + [{width}]) / [86400]|ts / 3600 % 24|"           \
  "ts % 86400 / 3600|[0] - CAST(ts / 3600.0 AS INTEGER)|time_bucket([{grain}], ts)|"               \
  "datetime(CAST(ts AS INT) / [{width=}] * [{width=}], 'unixepoch')|round(ts / [{width}])|"        \
  "time_bucket([{grain}], ts, 'Europe/Berlin')|date(ts, 'auto')|ts / ['3600']|ts / [0]"
#define TEXT_BUCKETS                                                                               \
  "substr(ts, [1], [{length}])|substr(ts, 1, {length})|substr(ts, 12, 2)|substr(ts, 0, 11)|"       \
  "time_bucket([{grain}], ts)|time_bucket([{grain}], ts, 'America/New_York')|"                     \
  "unixepoch(ts) / [{width=}] * [{width=}]|strftime('%s', ts) / [{width}]|"                        \
  "CAST(julianday(ts) AS INT)|CAST(julianday(ts) * 24 AS INT)|ts LIKE ['{prefix}%']|"              \
  "date(time_bucket([{grain}], ts))|ts GLOB ['{prefix}*']"
#define ISO "datetime({s=}, 'unixepoch')"
#define ISO_T "strftime('%Y-%m-%dT%H:%M:%S', {s=}, 'unixepoch')"

static const time_style time_styles[] = {
    {"INTEGER", "s", "{s=}", "ts, 'unixepoch'", SECOND_BUCKETS},
    {"INTEGER", "s", "{s=}|{s=}|{s=}|{s=}|{s=}|{s=} + {fraction}", "ts, 'unixepoch'",
     SECOND_BUCKETS},
    {"REAL", "s", "{s=} + {fraction}|{s=}", "ts, 'unixepoch'", SECOND_BUCKETS},
    {"TEXT", "s", "{s=}", "ts, 'unixepoch'", SECOND_BUCKETS},
    {"TEXT", "s", "{s=}|{s=}|{s=}|{s=}|{s=} + 0.5|' ' ^^ {s=}", "ts, 'unixepoch'", SECOND_BUCKETS},
    {"", "s", "{s=}|{s=}|{s=} + {fraction}|" ISO "|'' ^^ {s=}", "ts, 'auto'|ts", SECOND_BUCKETS},
    {"INTEGER", "ms", "{s=} * 1000 + {millisecond}",
     "ts / 1000, 'unixepoch'|ts / 1000.0, 'unixepoch'",
     "ts / 1000 / [{width=}] * [{width=}]|ts / ([{width}] * 1000)|ts - ts % [3600000]|"
     "time_bucket([{grain}], ts, NULL, 'ms')|time_bucket([{grain}], ts / 1000)"},
    {"REAL", "julian", "julianday({s=} + {fraction}, 'unixepoch')|julianday({s=}, 'unixepoch')",
     "ts",
     "CAST(ts AS INT)|CAST(ts * 24 AS INT)|CAST(ts + 0.5 AS INT)|time_bucket([{grain}], ts, NULL, "
     "'julian')"},
    {"TEXT", "s", ISO, "ts", TEXT_BUCKETS},
    {"datetime", "s", ISO "|" ISO " ^^ '{digits}'", "ts", TEXT_BUCKETS},
    {"TEXT", "s", ISO_T " ^^ 'Z'|" ISO_T " ^^ '{digits}Z'|substr(" ISO_T ", 1, 16) ^^ 'Z'", "ts",
     TEXT_BUCKETS},
    {"TEXT COLLATE NOCASE", "s", ISO_T, "ts", TEXT_BUCKETS},
    {"TEXT", "s", ISO " ^^ '{zone}'|" ISO_T " ^^ '{zone}'|" ISO "|date({s=}, 'unixepoch')", "ts",
     TEXT_BUCKETS},
};

static const rule rules[] = {
    {"fraction", "0.5|0.25|0.9996|0.9994|0.0004|0.999"},
    {"digits", ".5|.999|.9996|.9994|.000001|.999999|.000"},
    {"millisecond", "0|1|500|999"},
    {"zone", "Z|+00:00|+02:00|-05:30|+10:00|+02| +0100 CET"},
    {"width", "60|600|3600|3600|7200|21600|86400|1000"},
    {"grain", "'1h'|'15m'|'1d'|'1w'|'1mo'|'7h'|3600"},
    {"length", "4|7|10|13|15|16"},
    {"prefix", "2024|2024-03|2024-03-1|2024-03-10|2024-03-10 0|2024-1|1969"},
    {"format", "'%Y-%m-%d'|'%Y-%m'|'%Y'|'%H'|'%w'|'%Y-%m-%d %H:00'|'%Y-%m-%dT%H'|'%Y-%W'|'%j'|"
               "'%Y-%m-%d %H:%M'|'%d/%m'"},
    {"modifier", "'localtime'|'localtime'|'-5 hours'|'+330 minutes'|'+5.5 hours'|'start of day'|"
                 "'start of month'|'start of year'|'weekday 0'|'weekday 3'|'-6 days'|'+1 month'|"
                 "'-1 year'|'+02:30'|'-03:00'|'utc'|'+1 second'|'nonsense'|'+0.0004 seconds'"},
    {"modifiers", "||||, [{modifier}]|, [{modifier}]|, {modifier}|, [{modifier}], [{modifier}]|"
                  ", {modifier}, {modifier}, {modifier}"},
    {"date",
     "date({moment}{modifiers})|date({moment}{modifiers})|strftime([{format}], "
     "{moment}{modifiers})|"
     "strftime({format}, {moment}{modifiers})|datetime({moment}, 'start of day'{modifiers})|"
     "strftime([{format}], datetime({moment}{modifiers}){modifiers})|"
     "datetime(strftime('%Y-%m-%d %H:00', {moment}))|CAST(strftime('%H', {moment}{modifiers}) AS "
     "INT)|"
     "round(julianday({moment}{modifiers}))|ceil(unixepoch({moment}) / 86400.0)|"
     "unixepoch({moment}{modifiers}) / [{width}]"},
    {"period",
     "{date}|{date}|{bucket}|{bucket}|CASE WHEN ts < [{bound}] THEN 'early' ELSE 'late' END"},
    {"order", "<|<=|>|>=|>=|<"},
    {"compare", "{order}|{order}|=|<>"},
    {"day", "date({second}, 'unixepoch')"},
    {"text",
     "{day}|{day}|datetime({second}, 'unixepoch')|strftime({format}, {second}, 'unixepoch')|"
     "strftime('%Y-%m-%dT%H:%M', {second}, 'unixepoch')|'2024'|'2024-02-30'|''"},
    {"bound", "{stored}|{stored}|{stored}|{stored}|{stored}|{text}|{second}|'' ^^ "
              "{second}|{second} + 0.5|NULL"},
    {"when",
     "ts {order} [{bound}]|ts >= [{stored}]|ts < [{stored}]|[{bound}] {compare} ts|"
     "ts BETWEEN [{bound}] AND [{bound}]|ts NOT BETWEEN [{stored}] AND [{stored}]|"
     "date({moment}{modifiers}) {compare} [{text}]|datetime({moment}{modifiers}) {order} [{text}]|"
     "date({moment}) BETWEEN [{day}] AND [{day}]|date({moment}) IN ([{day}], [{day}])|"
     "strftime({format}, {moment}{modifiers}) {compare} [{text}]|ts IS NOT NULL|"
     "strftime('%s', {moment}) {order} [{seconds}]|unixepoch({moment}) {order} [{second}]|"
     "{period} {compare} [{text}]|{period} {order} [{second}]|ts {order} CAST([{bound}] AS {type})|"
     "([{bound=}] IS NULL OR ts >= [{bound=}])|(ts < [{stored}] OR ts > [{stored}])|"
     "ts {order} (SELECT ts FROM t ORDER BY id LIMIT 1 OFFSET 20)|+ts {order} [{bound}]|"
     "ts IN ([{bound}], [{bound}])"},
    {"seconds", "{second}|'' ^^ {second}"},
    {"type", "INTEGER|TEXT|REAL|NUMERIC|BLOB"},

    {"k", "'a'|'b'|'B'|'c'|'7'|7|NULL|''"},
    {"g", "0|1|2|3|'2'|2.0|NULL|-1"},
    {"which",
     "k {compare} [{k}]|k = [{k}]|k IN ([{k}], [{k}])|g {compare} [{g}]|g BETWEEN [{g}] AND [{g}]|"
     "k IS NOT NULL|g IS [{g}]|m {compare} [{k}]|m = [{g}]|k LIKE ['a%']|k NOT IN ([{k}], 'c')|"
     "(k = [{k}] OR g = [{g}])|([{k=}] IS NULL OR k = [{k=}])|k = [{k}] COLLATE NOCASE|g|"
     "k IN (SELECT k FROM d WHERE w > [{g}])|EXISTS (SELECT 1 FROM d WHERE d.w = g)|"
     "g = CAST([{g}] AS {type})|k = CAST([{k}] AS {type})|(g, k) > ([{g}], [{k}])|g IS TRUE|[{g}]"},
    {"limit",
     "v > 0|v > 5|v >= 2|v IS NOT NULL|v BETWEEN 1 AND 8|g IN (1, 2)|g = 1|g < 3|k <> 'c'|k = 'a'|"
     "(g = 1 OR v > 5)|v > 2.5|0 < v"},
    {"condition", "{when}|{when}|{when}|{which}|{which}|{which}|({when} OR {which})|{limit}"},
    {"where", "| WHERE {condition}| WHERE {condition}| WHERE {condition} AND {condition}|"
              " WHERE {when} AND {when} AND {which}| WHERE {limit} AND {condition}"},
    {"key", "k|k|k|g|g|m|upper(k)|g % 2|k COLLATE NOCASE|coalesce(g, [-1])|CAST(g AS TEXT)|g > [1]|"
            "(SELECT name FROM d WHERE d.w = g)"},
    {"term", "{key}|{period}"},
    /* A variance is rounded, since its last digits would decide the order of ties. */
    {"total",
     "count(*)|count(*)|sum(v)|avg(v)|min(v)|max(x)|total(x)|count(v)|count(id)|count(1)|sum(x)|"
     "count(DISTINCT v)|sum(DISTINCT v)|count(DISTINCT k)|max(g)|sum(g)|avg(g * [2])|count(k)|"
     "min(note)|max(note COLLATE NOCASE)|round(var_pop(v) + 3e-7, 5)|arg_max(v, id)|"
     "approx_count_distinct(v)|"
     "count(*) FILTER (WHERE {which})|sum(v) FILTER (WHERE {when})|total(x) FILTER (WHERE {which})|"
     "count(*) FILTER (WHERE v > 5)|sum(CASE WHEN {which} THEN v ELSE 0 END)|"
     "sum(CASE WHEN {which} THEN v ELSE [{g}] END)|total(iif({when}, x, [0.5]))|count(DISTINCT id)|"
     "max(CASE WHEN {which} THEN x END)|count(DISTINCT iif({which}, v, NULL))|"
     "sum(CASE WHEN {when} THEN 1 ELSE 0 END)|avg(iif({which}, v, NULL))|count(DISTINCT {date})|"
     "sum(v) * 1.0 / count(*)|coalesce(max(x), [0])"},
    {"totals", "{total} AS n|{total} AS n, {total}|{total} AS n, {total}, {total}"},
    {"having", "|||| HAVING count(*) > [2]| HAVING n > [3]| HAVING {total} IS NOT NULL"},
    {"sorted", "|| ORDER BY 1| ORDER BY 1 DESC| ORDER BY n DESC| ORDER BY n DESC, 1 LIMIT [3]|"
               " ORDER BY 1 NULLS LAST| ORDER BY {total} DESC LIMIT 2 OFFSET [1]| LIMIT 4| ORDER "
               "BY 2, 1 DESC"},
    {"from", "t|t|t|t|t|t|t AS f|main.\"T\"|picked|(SELECT * FROM t WHERE {condition})"},
    {"grouped", "SELECT {term} AS a, {totals} FROM {from}{where} GROUP BY 1{having}{sorted}|"
                "SELECT {term=} AS a, {totals} FROM {from}{where} GROUP BY {term=}{having}{sorted}|"
                "SELECT {period} AS a, {key} AS b, {totals} FROM {from}{where} GROUP BY "
                "{both}{having}{sorted}"},
    {"both", "a, b|2, 1|b, a"},
    {"joined",
     "t JOIN d USING (k)|t LEFT JOIN d USING (k)|d JOIN t USING (k)|d LEFT JOIN t USING (k)|"
     "t JOIN (SELECT name, w FROM d) ON w >= g|t LEFT JOIN (SELECT name, w FROM d) ON w = g AND "
     "{when}|"
     "(SELECT name, w FROM d) e LEFT JOIN t ON w = g AND {when}"},
    {"query",
     "{grouped}|{grouped}|{grouped}|{grouped}|{grouped}|{grouped}|"
     "SELECT {totals} FROM {from}{where}|SELECT {totals} FROM {from}{where}|"
     "SELECT name, {totals}, sum(w), count(name) FROM {joined}{where} GROUP BY name ORDER BY name|"
     "SELECT {totals}, max(w) FROM {joined}{where}|"
     "WITH c AS ({grouped}) SELECT *, a {compare} [{k}] FROM c|"
     "SELECT [{g}], * FROM ({grouped}) WHERE n > [1] AND a IS NOT [{g}]|"
     "SELECT {term} AS a, {total} AS n, sum(count(*)) OVER (ROWS [2] PRECEDING), rank() OVER "
     "(ORDER BY {total}) "
     "FROM t{where} GROUP BY a|"
     "SELECT g, count(*) * 1.0 / (SELECT count(*) FROM t{where}) FROM t{where} GROUP BY g|"
     "SELECT name, (SELECT {total} FROM t WHERE g = w AND {condition}) FROM d|"
     "SELECT {key}, {total} FROM t{where} GROUP BY 1 UNION ALL SELECT [{k}], {total} FROM t{where}|"
     "SELECT count(*) FROM (SELECT DISTINCT {term} FROM t{where})|"
     "SELECT DISTINCT {term} FROM t{where} ORDER BY 1|SELECT * FROM summary WHERE n > [{g}]|"
     "SELECT id, k, v + [1], {date} FROM t WHERE {limit} AND {condition}{rows}"},
    {"rows", "| ORDER BY v DESC, id LIMIT 5| ORDER BY k"},
    {"nonsense",
     "{query} ,|SELECT {total} FROM t WHERE {total}|SELECT missing, {total} FROM t|"
     "SELECT sum(v, 2) FROM t|SELECT {total} FROM t GROUP BY 3|EXPLAIN {query}|"
     "INSERT INTO d(w) SELECT {total} FROM t|WITH c AS ({grouped}) DELETE FROM d|"
     "SELECT {total} FROM t GROUP BY k COLLATE missing|CREATE TABLE c AS {query}|"
     "SELECT {total} FROM t; DELETE FROM t|SELECT {total} FROM t WHERE k = 'a|"
     "SELECT k, count(*) FROM t GROUP BY k UNION SELECT 1|SELECT count(*) FROM t WHERE (g, k) = 1"},

    {"kept",
     "count(*) AS a0, sum(v) AS a1, min(v) AS a2, max(x) AS a3, avg(x) AS a4, count(DISTINCT v) AS "
     "a5, "
     "min(note) AS a6, max(note COLLATE NOCASE) AS a7, var_pop(v) AS a8, arg_max(v, id) AS a9, "
     "approx_count_distinct(v) AS b0, count(*) FILTER (WHERE v > 5) AS b1"},
    {"some", "{kept}|count(*) AS n, avg(v) AS mean|sum(v) AS total, max(x) AS most|count(v) AS n"},
    {"keys", "k|g|k, g|g, m|k, g, m|upper(k), g % 2|k COLLATE NOCASE"},
    {"view", "SELECT {some} FROM t GROUP BY {keys}|SELECT {some} FROM t GROUP BY {keys} HAVING "
             "count(*) > 1|"
             "SELECT {some} FROM t|SELECT {kept} FROM t WHERE {limit} GROUP BY k, g|"
             "SELECT id, ts, k, g, v, x FROM t WHERE {limit}|"
             "SELECT name, {some} FROM t JOIN d ON d.k = t.k GROUP BY name, g"},
    {"index", "SELECT 1|SELECT 1|SELECT 1|CREATE INDEX i ON t(ts)|CREATE INDEX i ON t(k)|CREATE "
              "INDEX i ON t(g DESC, k)|CREATE INDEX i ON t(k, ts)"},
    {"wide", "SELECT {kept} FROM t GROUP BY k, g, m"},
    {"options", "time_bucket='{interval}'{extra}"},
    {"interval", "1h|1h|1h|10m|1m|1d|7m"},
    {"extra", "||||, with_data=deferred|, upkeep=manual|, materialized_only=true, upkeep=manual|"
              ", time_zone='Asia/Kolkata'|, with_data=false"},

    {"v", "0|1|2|3|5|6|8|9|-4|NULL"},
    {"x", "0.25|1.5|-2.75|100.0|NULL"},
    {"m", "1|2|'1'|'a'|2.5|x'61'|NULL"},
    {"row", "({stored}, {k}, {g}, {m}, {v}, {x}, {note})"},
    {"note", "'one'|'Two'|'three'|NULL"},
    {"odd", "NULL|NULL|''|'soon'|x'00'|1e300"},
    {"write",
     "INSERT INTO t(ts, k, g, m, v, x, note) VALUES {row}, {row}|DELETE FROM t WHERE id % 41 = {v}|"
     "UPDATE t SET v = {v}, k = {k} WHERE id % 53 = {v}|UPDATE t SET ts = {stored} WHERE id % 67 = "
     "{v}|"
     "INSERT INTO t(ts, k, g, v) VALUES ({odd}, {k}, {g}, {v})|UPDATE d SET w = {g} WHERE k = {k}|"
     "SELECT * FROM mview_refresh()|SELECT * FROM mview_refresh()|SELECT * FROM "
     "mview_refresh(NULL, 2)"},
};

#endif
