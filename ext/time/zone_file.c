/* Finding a zone's file by its name, which may come from an untrusted database. */
#include "time/zone.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

/* The longest real name has 38 bytes, and the largest real file 4 KB. */
enum { NAME_LIMIT = 128, FILE_LIMIT = 1 << 20, READ_SIZE = 4096 };

/* Without dots, no name leaves the folder. `localtime` is another zone on each machine. */
static bool is_zone_name(const char *name) {
  size_t size = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+-/");
  return size > 0 && size <= NAME_LIMIT && !name[size] && name[0] != '/' && !strstr(name, "//") &&
         sqlite3_strlike("%localtime%", name, 0) != 0;
}

/* `part` points into `path`, after a slash. Gives it the letter case that the folder has. */
static void correct_case(const char *path, char *part, size_t size) {
  part[-1] = 0;
  DIR *folder = opendir(path);
  part[-1] = '/';
  if (!folder)
    return;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    if (strlen(entry->d_name) == size && sqlite3_strnicmp(entry->d_name, part, (int)size) == 0) {
      memcpy(part, entry->d_name, size);
      break;
    }
  }
  closedir(folder);
}

/* `name` is the end of `path`. */
static FILE *open_in_any_case(const char *path, char *name) {
  FILE *file = fopen(path, "rb");
  if (file)
    return file;
  while (*name) {
    size_t size = strcspn(name, "/");
    correct_case(path, name, size);
    name += size + (name[size] == '/');
  }
  return fopen(path, "rb");
}

static void read_file(const char *path, char *name, mv_buffer *content) {
  FILE *file = open_in_any_case(path, name);
  if (!file)
    return;
  uint8_t piece[READ_SIZE];
  for (size_t size = READ_SIZE; size == READ_SIZE && content->size < FILE_LIMIT;) {
    size = fread(piece, 1, READ_SIZE, file);
    mv_put(content, piece, size);
  }
  (void)fclose(file);
}

static const mv_zone *load_file(const char *folder, const char *name, mv_arena *arena,
                                mv_status *status) {
  char *path = mv_arena_printf(arena, status, "%s/%s", folder, name);
  if (!path)
    return nullptr;
  mv_buffer content = {};
  read_file(path, path + strlen(folder) + 1, &content);
  const mv_zone *zone = nullptr;
  if (mv_buffer_check(&content, status))
    zone = mv_zone_decode(mv_buffer_bytes(&content), arena, status);
  if (!zone && content.size)
    mv_fail(status,
            "the time zone '%s' has a file in %s that is damaged or counts leap seconds; use an "
            "IANA name such as 'Europe/Berlin', or install tzdata again",
            name, folder);
  else if (!zone)
    mv_fail(status,
            "the time zone '%s' is not in %s; use an IANA name such as 'Europe/Berlin', and if it "
            "is one, install tzdata or set TZDIR",
            name, folder);
  mv_buffer_free(&content);
  return zone;
}

const mv_zone *mv_zone_load(const char *name, mv_arena *arena, mv_status *status) {
  if (sqlite3_stricmp(name, "UTC") == 0 || sqlite3_stricmp(name, "Etc/UTC") == 0)
    return nullptr;
  if (!is_zone_name(name)) {
    mv_value text = mv_string(name);
    mv_fail_value(status, "the time zone", &text,
                  "is not an IANA name; use one such as 'America/New_York' or 'UTC'");
    return nullptr;
  }
  const char *folder = getenv("TZDIR");
  return load_file(folder && *folder ? folder : "/usr/share/zoneinfo", name, arena, status);
}
