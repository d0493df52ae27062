/* The files of an export. Paths are formats, relative to the export's folder, which is the working
 * directory. As in cli.h, a failure sticks, and after it only export_remove() does anything. */
#ifndef CLI_EXPORT_FILES_H
#define CLI_EXPORT_FILES_H

#include "cli.h"

#include <limits.h>

typedef struct export_path {
  char text[PATH_MAX];
} export_path;

export_path export_path_of(const char *format, ...);

/* Fails with "cannot VERB PATH" and errno's text, unless `worked`. Returns cli_ok(). */
bool export_check(cli_run *run, bool worked, const char *verb, const char *path);

/* Makes the folder and those above it. */
bool export_make_folder(cli_run *run, const char *path);

/* Waits for the lock. It is held until the descriptor is closed here and in every child, so a
 * program that outlives a killed export still keeps the next one out. -1 on failure. */
int export_lock(cli_run *run, const char *path);

/* The text, or NULL if there is no such file. Release with free(). */
char *export_read(cli_run *run, const char *path);

/* The content is on disk when these return. */
void export_write(cli_run *run, const char *path, const char *text);
void export_sync(cli_run *run, const char *path);

/* Removes a tree, if there is one. */
void export_remove(const char *path);

#endif
