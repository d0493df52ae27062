/* The pieces of a window, as rows and as a time line with a lane for each kind:
 *
 *                   2024-03-01 11:22:00              2024-03-09 00:00:00
 *   partial_bucket  P...................................................
 *   buckets         BBB.................................................
 *   materialized    ..MMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMMM....
 *   raw             ...............................................RRRRR */
#include "arguments.h"
#include "commands.h"
#include "report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static constexpr int LINE_WIDTH = 56;
static constexpr int NAME_WIDTH = 16;
static constexpr int LABEL_SIZE = 40;
enum { PIECE, TIME_FROM, TIME_TO, SHARDS, ROWS };

static const struct {
  const char *name;
  char mark;
} lanes[] = {{"partial_bucket", 'P'}, {"buckets", 'B'}, {"materialized", 'M'}, {"raw", 'R'}};

/* A place on the line, in any unit. An open end is infinite. */
typedef struct point {
  double place;
  char label[LABEL_SIZE];
} point;

typedef struct piece {
  size_t lane;
  double from, to;
  sqlite3_int64 rows;
} piece;

typedef struct time_line {
  piece *pieces;
  size_t count;
  point first, last; /* the finite extremes */
} time_line;

static double add_point(cli_run *run, time_line *line, sqlite3_stmt *row, int column) {
  int type = sqlite3_column_type(row, column);
  point found = {sqlite3_column_double(row, column), ""};
  sqlite3_snprintf(LABEL_SIZE, found.label, "%s", sqlite3_column_text(row, column));
  char *days =
      type == SQLITE_TEXT ? cli_select_text(run, "SELECT julianday(%Q)", found.label) : nullptr;
  if (days)
    found.place = strtod(days, nullptr);
  else if (type == SQLITE_TEXT || type == SQLITE_NULL)
    return column == TIME_FROM ? -INFINITY : INFINITY;
  sqlite3_free(days);
  if (found.place < line->first.place)
    line->first = found;
  if (found.place > line->last.place)
    line->last = found;
  return found.place;
}

static void add_piece(cli_run *run, time_line *line, sqlite3_stmt *row) {
  piece found = {.rows = sqlite3_column_int64(row, ROWS)};
  const char *name = (const char *)sqlite3_column_text(row, PIECE);
  while (found.lane + 1 < CLI_COUNT(lanes) && sqlite3_stricmp(name, lanes[found.lane].name) != 0)
    found.lane++;
  found.from = add_point(run, line, row, TIME_FROM);
  found.to = add_point(run, line, row, TIME_TO);
  line->pieces = cli_allocated(realloc(line->pieces, (line->count + 1) * sizeof found));
  line->pieces[line->count++] = found;
}

static int cell_of(const time_line *line, double place) {
  double share = (place - line->first.place) / (line->last.place - line->first.place);
  return (int)fmin(fmax(share * LINE_WIDTH, 0), LINE_WIDTH - 1);
}

static void draw_lane(const time_line *line, size_t lane) {
  char cells[LINE_WIDTH];
  memset(cells, '.', sizeof cells);
  sqlite3_int64 rows = 0;
  for (const piece *each = line->pieces; each < line->pieces + line->count; each++) {
    if (each->lane != lane)
      continue;
    rows += each->rows;
    for (int cell = cell_of(line, each->from); cell <= cell_of(line, each->to); cell++)
      cells[cell] = lanes[lane].mark;
  }
  printf("%-*s%.*s  %lld row%s\n", NAME_WIDTH, lanes[lane].name, LINE_WIDTH, cells, rows,
         rows == 1 ? "" : "s");
}

static void draw(const time_line *line) {
  if (line->first.place >= line->last.place)
    return;
  printf("\n%*s%-*s %*s\n", NAME_WIDTH, "", LINE_WIDTH / 2 - 1, line->first.label, LINE_WIDTH / 2,
         line->last.label);
  for (size_t lane = 0; lane < CLI_COUNT(lanes); lane++)
    draw_lane(line, lane);
}

void cli_explain(cli_run *run) {
  sqlite3_stmt *statement = cli_prepare(
      run, "SELECT piece, time_from, time_to, shards, rows FROM mview_explain(%Q, ?, ?, %Q)",
      run->arguments[0], run->count > 3 ? run->arguments[3] : nullptr);
  for (int end = 1; end <= 2 && end < run->count; end++)
    cli_bind_bound(run, statement, end, run->arguments[end]);
  cli_report report = {.run = run};
  time_line line = {.first.place = INFINITY, .last.place = -INFINITY};
  while (cli_step(run, statement)) {
    cli_report_row(&report, statement);
    add_piece(run, &line, statement);
  }
  sqlite3_finalize(statement);
  cli_report_end(&report, "The window holds no rows.");
  if (cli_ok(run) && cli_prints_table(run))
    draw(&line);
  free(line.pieces);
}
