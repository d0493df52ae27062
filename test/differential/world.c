#include "differential/world.h"

#include <stdio.h>
#include <stdlib.h>

static const char *name_for(world *w, const char *placeholder, size_t size) {
  static const char *const names[][3] = {{"T", "t", "\"my \"\"table\"\"\""},
                                         {"t", "ts", "\"when\""},
                                         {"k", "k", "\"it's k\""},
                                         {"g", "g", "\"group\""},
                                         {"v", "v", "[v\xc3\xa9]"},
                                         {"n", "n", "n"},
                                         {"u", "u", "`u.u`"},
                                         {"x", "x", "x"},
                                         {"id", "id", "id"}};
  if (size == 1 && *placeholder == 's')
    return w->shape.schema;
  if (size == 1 && *placeholder == 'r')
    return has_rowid(w) ? "_rowid_" : "id";
  if (size == 1 && *placeholder == 'w')
    return w->shape.generated_time ? "written" : name_for(w, "t", 1);
  for (size_t i = 0; i < MV_COUNT(names); i++)
    if (strlen(names[i][0]) == size && memcmp(names[i][0], placeholder, size) == 0)
      return names[i][1 + w->model.naming];
  give_up(w, "no name for %s", placeholder);
  return nullptr;
}

const char *text(world *w, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *formatted = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  mv_buffer result = {};
  const char *rest = formatted;
  for (const char *open; (open = strchr(rest, '{'));) {
    const char *close = strchr(open, '}');
    mv_put(&result, rest, (size_t)(open - rest));
    mv_put_text(&result, name_for(w, open + 1, (size_t)(close - open - 1)));
    rest = close + 1;
  }
  mv_put_text(&result, rest);
  sqlite3_free(formatted);
  mv_status status = {};
  return mv_buffer_finish(&result, &w->arena, &status);
}

void give_up(world *w, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fflush(stdout);
  fprintf(stderr, "%s\n", sqlite3_vmprintf(format, arguments));
  va_end(arguments);
  fail_msg("to see its SQL, run again with MVIEW_SEEDS=%llu MVIEW_TRACE=1",
           (unsigned long long)w->number);
}

int attempt(world *w, sqlite3 *db, const char *sql) {
  if (w->traced)
    printf("%s;%s\n", sql, db == w->plain ? " -- without the extension" : "");
  return sqlite3_exec(db, sql, nullptr, nullptr, nullptr);
}

void execute(world *w, sqlite3 *db, const char *sql) {
  if (attempt(w, db, sql) != SQLITE_OK)
    give_up(w, "%s\nin: %s", sqlite3_errmsg(db), sql);
}

const char *string(world *w, const char *sql) {
  if (w->traced)
    printf("%s;\n", sql);
  sqlite3_stmt *statement = nullptr;
  if (sqlite3_prepare_v2(w->db, sql, -1, &statement, nullptr) != SQLITE_OK ||
      sqlite3_step(statement) != SQLITE_ROW)
    give_up(w, "%s\nin: %s", sqlite3_errmsg(w->db), sql);
  mv_status status = {};
  const char *result = mv_arena_printf(&w->arena, &status, "%s", sqlite3_column_text(statement, 0));
  if (sqlite3_finalize(statement) != SQLITE_OK)
    give_up(w, "%s\nin: %s", sqlite3_errmsg(w->db), sql);
  return result;
}

int64_t integer(world *w, const char *sql) {
  return strtoll(string(w, sql), nullptr, 10);
}

void read_schema(world *w, sqlite3 *db) {
  if (db)
    execute(w, db, text(w, "SELECT 1 FROM {s}.sqlite_master WHERE 0"));
}

static void set_up(world *w, sqlite3 *db, const char *encoding) {
  execute(w, db, text(w, "PRAGMA encoding = '%s'; PRAGMA user_version = 1", encoding));
  if (w->attached_path)
    execute(w, db, text(w, "ATTACH %Q AS {s}; PRAGMA {s}.synchronous = OFF", w->attached_path));
  execute(w, db,
          text(w, "PRAGMA foreign_keys = ON; PRAGMA recursive_triggers = %d; PRAGMA temp_store = 2",
               CHANCE(30)));
  execute(w, db, text(w, "PRAGMA reverse_unordered_selects = %d", CHANCE(15)));
  execute(w, db, text(w, "PRAGMA count_changes = %d", CHANCE(10)));
  sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, CHANCE(30), nullptr);
  sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, CHANCE(70), nullptr);
}

void connect_world(world *w) {
  static const char *const encodings[] = {"UTF-8", "UTF-8",    "UTF-8",   "UTF-8",
                                          "UTF-8", "UTF-16le", "UTF-16be"};
  const char *encoding = encodings[w->number % MV_COUNT(encodings)];
  if (w->traced)
    printf("-- new connections\n");
  w->db = open_loaded(w->path);
  add_clock_functions(w, w->db);
  set_up(w, w->db, encoding);
  if (strcmp(w->shape.schema, "temp") != 0) {
    w->plain = open_plain(w->path);
    set_up(w, w->plain, encoding);
  }
}

void disconnect_world(world *w) {
  close_database(w->db);
  close_database(w->plain);
}

sqlite3 *any_writer(world *w) {
  return w->plain && !w->depth && CHANCE(50) ? w->plain : w->db;
}
