#include "export_files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_MODE = 0777, FILE_MODE = 0666, OPEN_FOLDERS = 8 };

export_path export_path_of(const char *format, ...) {
  export_path path;
  va_list arguments;
  va_start(arguments, format);
  sqlite3_vsnprintf(sizeof path.text, path.text, format, arguments);
  va_end(arguments);
  return path;
}

bool export_check(cli_run *run, bool worked, const char *verb, const char *path) {
  if (cli_stop_signal())
    return cli_fail_sql(run);
  if (!worked)
    cli_fail(run, CLI_FAILED, "exporting to %s: cannot %s %s: %s", run->arguments[1], verb, path,
             strerror(errno));
  return cli_ok(run);
}

bool export_make_folder(cli_run *run, const char *path) {
  for (size_t size = 1; size <= strlen(path) && cli_ok(run); size++) {
    if (path[size] && path[size] != '/')
      continue;
    export_path part = export_path_of("%.*s", (int)size, path);
    export_check(run, mkdir(part.text, FOLDER_MODE) == 0 || errno == EEXIST, "make", part.text);
  }
  return cli_ok(run);
}

int export_lock(cli_run *run, const char *path) {
  if (!cli_ok(run))
    return -1;
  int file = open(path, O_RDWR | O_CREAT, FILE_MODE);
  export_check(run, file >= 0 && flock(file, LOCK_EX) == 0, "lock", path);
  return file;
}

char *export_read(cli_run *run, const char *path) {
  FILE *file = cli_ok(run) ? fopen(path, "r") : nullptr;
  if (!file) {
    export_check(run, errno == ENOENT, "read", path);
    return nullptr;
  }
  char *text = nullptr;
  size_t capacity = 0;
  if (getdelim(&text, &capacity, 0, file) < 0) {
    export_check(run, !ferror(file), "read", path);
    free(text);
    text = cli_allocated(strdup(""));
  }
  fclose(file);
  return text;
}

void export_write(cli_run *run, const char *path, const char *text) {
  FILE *file = cli_ok(run) ? fopen(path, "w") : nullptr;
  export_check(run, file && fputs(text, file) >= 0 && fflush(file) == 0 && fsync(fileno(file)) == 0,
               "write", path);
  if (file)
    fclose(file);
}

void export_sync(cli_run *run, const char *path) {
  int file = cli_ok(run) ? open(path, O_RDONLY) : -1;
  export_check(run, file >= 0 && fsync(file) == 0, "write", path);
  if (file >= 0)
    close(file);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
  return remove(path);
}

void export_remove(const char *path) {
  nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
