#include "report.h"

#include "text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HELD_ROWS = 10000, GAP = 2 };

/* With enough digits to read back as the same real. */
static void put_exact_real(sqlite3_str *out, double real) {
  char text[32];
  if (isinf(real)) {
    sqlite3_str_appendall(out, real < 0 ? "-9e999" : "9e999");
    return;
  }
  for (int digits = 15; digits <= 17; digits++) {
    snprintf(text, sizeof text, "%.*g", digits, real);
    if (strtod(text, nullptr) == real)
      break;
  }
  sqlite3_str_appendf(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

static void put_text(const cli_run *run, sqlite3_str *out, const char *text, size_t size) {
  if (run->options[CLI_JSON])
    cli_put_json(out, text, size);
  else if (run->options[CLI_CSV])
    cli_put_csv(out, text, size);
  else
    cli_put_visible(out, text, size);
}

static void put_value(const cli_run *run, sqlite3_str *out, sqlite3_value *value) {
  bool json = run->options[CLI_JSON] != nullptr;
  int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) {
    sqlite3_str_appendall(out, json ? "null" : "");
  } else if (type == SQLITE_FLOAT && !cli_prints_table(run)) {
    put_exact_real(out, sqlite3_value_double(value));
  } else if (type == SQLITE_BLOB) {
    const unsigned char *bytes = sqlite3_value_blob(value);
    sqlite3_str_appendall(out, json ? "\"x'" : "x'");
    for (int i = 0; i < sqlite3_value_bytes(value); i++)
      sqlite3_str_appendf(out, "%02x", bytes[i]);
    sqlite3_str_appendall(out, json ? "'\"" : "'");
  } else {
    const char *text = cli_allocated((void *)sqlite3_value_text(value));
    if (type == SQLITE_TEXT)
      put_text(run, out, text, (size_t)sqlite3_value_bytes(value));
    else
      sqlite3_str_appendall(out, text);
  }
}

/* A NULL row stands for the header. */
static void put_cell(const cli_report *report, sqlite3_str *out, sqlite3_value **row, int column) {
  const char *name = report->columns[column].name;
  if (row)
    put_value(report->run, out, row[column]);
  else
    put_text(report->run, out, name, strlen(name));
}

static char *cell_text(const cli_report *report, sqlite3_value **row, int column) {
  sqlite3_str *out = sqlite3_str_new(nullptr);
  put_cell(report, out, row, column);
  return cli_text_finish(out);
}

static void fit_columns(cli_report *report, sqlite3_value **row) {
  for (int i = 0; i < report->column_count; i++) {
    cli_column *column = &report->columns[i];
    char *text = cell_text(report, row, i);
    int width = cli_text_width(text);
    sqlite3_free(text);
    column->width = width > column->width ? width : column->width;
    int type = row ? sqlite3_value_type(row[i]) : SQLITE_NULL;
    column->has_text |= type == SQLITE_TEXT || type == SQLITE_BLOB;
  }
}

static void put_table_line(const cli_report *report, sqlite3_str *out, sqlite3_value **row) {
  int spaces = 0; /* written only before more text */
  for (int i = 0; i < report->column_count; i++) {
    const cli_column *column = &report->columns[i];
    char *text = cell_text(report, row, i);
    int padding = column->width - cli_text_width(text);
    spaces += column->has_text ? 0 : padding;
    if (*text) {
      sqlite3_str_appendchar(out, spaces, ' ');
      sqlite3_str_appendall(out, text);
      spaces = 0;
    }
    spaces += (column->has_text ? padding : 0) + GAP;
    sqlite3_free(text);
  }
  for (int i = 0; !row && i < report->column_count; i++) {
    sqlite3_str_appendchar(out, i ? GAP : 1, i ? ' ' : '\n');
    sqlite3_str_appendchar(out, report->columns[i].width, '-');
  }
  sqlite3_str_appendchar(out, 1, '\n');
}

static void put_csv_line(const cli_report *report, sqlite3_str *out, sqlite3_value **row) {
  for (int i = 0; i < report->column_count; i++) {
    put_cell(report, out, row, i);
    sqlite3_str_appendchar(out, 1, i + 1 < report->column_count ? ',' : '\n');
  }
}

static void put_json_line(const cli_report *report, sqlite3_str *out, sqlite3_value **row) {
  if (!report->live)
    sqlite3_str_appendall(out, report->printed_rows ? ",\n" : "[");
  for (int i = 0; i < report->column_count; i++) {
    sqlite3_str_appendchar(out, 1, i ? ',' : '{');
    put_cell(report, out, nullptr, i);
    sqlite3_str_appendchar(out, 1, ':');
    put_cell(report, out, row, i);
  }
  sqlite3_str_appendall(out, report->live ? "}\n" : "}");
}

static void print_line(cli_report *report, sqlite3_value **row) {
  sqlite3_str *out = sqlite3_str_new(nullptr);
  if (cli_prints_table(report->run))
    put_table_line(report, out, row);
  else if (report->run->options[CLI_CSV])
    put_csv_line(report, out, row);
  else if (row)
    put_json_line(report, out, row);
  size_t size = (size_t)sqlite3_str_length(out);
  char *line = cli_text_finish(out);
  fwrite(line, 1, size, stdout);
  sqlite3_free(line);
  report->printed_rows += row != nullptr;
}

static sqlite3_value **held_row(const cli_report *report, size_t row) {
  return report->held + row * (size_t)report->column_count;
}

static void release_held(cli_report *report) {
  for (size_t i = 0; i < report->held_rows * (size_t)report->column_count; i++)
    sqlite3_value_free(report->held[i]);
  report->held_rows = 0;
}

static void print_held(cli_report *report) {
  if (cli_prints_table(report->run)) {
    fit_columns(report, nullptr);
    for (size_t row = 0; row < report->held_rows; row++)
      fit_columns(report, held_row(report, row));
  }
  if (!report->started && report->column_count)
    print_line(report, nullptr);
  report->started = true;
  for (size_t row = 0; row < report->held_rows; row++)
    print_line(report, held_row(report, row));
  release_held(report);
  fflush(stdout);
}

static void take_columns(cli_report *report, sqlite3_stmt *statement) {
  int count = sqlite3_column_count(statement);
  if (report->columns || !count)
    return;
  report->column_count = count;
  report->columns = cli_allocated(calloc((size_t)count, sizeof *report->columns));
  report->held = cli_allocated(calloc((size_t)count * HELD_ROWS, sizeof *report->held));
  for (int i = 0; i < count; i++)
    report->columns[i].name =
        cli_allocated(sqlite3_mprintf("%s", sqlite3_column_name(statement, i)));
}

void cli_report_row(cli_report *report, sqlite3_stmt *statement) {
  take_columns(report, statement);
  sqlite3_value **row = held_row(report, report->held_rows++);
  for (int i = 0; i < report->column_count; i++)
    row[i] = cli_allocated(sqlite3_value_dup(sqlite3_column_value(statement, i)));
  if (report->live || report->held_rows == HELD_ROWS)
    print_held(report);
}

void cli_report_rows(cli_report *report, sqlite3_stmt *statement) {
  while (cli_step(report->run, statement))
    cli_report_row(report, statement);
  take_columns(report, statement);
  sqlite3_finalize(statement);
}

size_t cli_report_end(cli_report *report, const char *none) {
  size_t rows = report->printed_rows + report->held_rows;
  if (cli_ok(report->run) && !report->live) {
    if (!rows && none && cli_prints_table(report->run))
      puts(none);
    else
      print_held(report);
    if (report->run->options[CLI_JSON])
      puts(rows ? "]" : "[]");
  }
  release_held(report);
  for (int i = 0; i < report->column_count; i++)
    sqlite3_free(report->columns[i].name);
  free(report->columns);
  free(report->held);
  return rows;
}

size_t cli_show(cli_run *run, sqlite3_stmt *statement, const char *none) {
  cli_report report = {.run = run};
  cli_report_rows(&report, statement);
  return cli_report_end(&report, none);
}

size_t cli_change(cli_run *run, sqlite3_stmt *statement, const char *none) {
  cli_report report = {.run = run};
  cli_execute(run, "BEGIN IMMEDIATE");
  cli_report_rows(&report, statement);
  cli_execute(run, "COMMIT");
  return cli_report_end(&report, none);
}

void cli_print_fields(sqlite3_stmt *statement) {
  sqlite3_str *out = sqlite3_str_new(nullptr);
  for (int i = 0; i < sqlite3_column_count(statement); i++) {
    const char *text = (const char *)sqlite3_column_text(statement, i);
    if (!text || !*text)
      continue;
    sqlite3_str_appendf(out, "%s: ", sqlite3_column_name(statement, i));
    cli_put_visible(out, text, strlen(text));
    sqlite3_str_appendchar(out, 1, '\n');
  }
  char *lines = cli_text_finish(out);
  puts(lines);
  sqlite3_free(lines);
}
