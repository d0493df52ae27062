/* Usage: run_sql DATABASE SCRIPT [EXTENSION]
 * Runs a script and prints the first column of each row. With -DLINKED, mview is linked in. */
#include <mview.h>
#include <stdio.h>

static int print_row(void *unused, int count, char **values, char **names) {
  return puts(values[0] ? values[0] : "") < 0;
}

int main(int argc, char **argv) {
  static char script[1 << 16];
  FILE *file = argc > 2 ? fopen(argv[2], "rb") : nullptr;
  if (!file || !fread(script, 1, sizeof script - 1, file) || fclose(file))
    return 2;
  sqlite3 *db = nullptr;
  char *error = nullptr;
  int code = sqlite3_open(argv[1], &db);
#ifdef LINKED
  code = code ? code : sqlite3_mview_init(db, &error, nullptr);
#else
  sqlite3_enable_load_extension(db, 1);
  code = code ? code : sqlite3_load_extension(db, argv[3], nullptr, &error);
#endif
  code = code ? code : sqlite3_exec(db, script, print_row, nullptr, &error);
  if (code)
    fprintf(stderr, "%s\n", error ? error : sqlite3_errstr(code));
  sqlite3_free(error);
  return sqlite3_close(db) || code;
}
