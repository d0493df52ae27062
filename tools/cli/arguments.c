#include "arguments.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static constexpr int DEFAULT_TIMEOUT_MS = 5000;
static constexpr int LONGEST_TIMEOUT_SECONDS = 86400;

static const struct {
  const char *name, *value, *help;
} options[CLI_OPTIONS] = {
    [CLI_CSV] = {"csv", nullptr, "Print CSV"},
    [CLI_JSON] = {"json", nullptr, "Print JSON"},
    [CLI_TIMEOUT] = {"timeout", "SECONDS", "Wait this long for a locked database (default 5)"},
    [CLI_LOAD] = {"load", "FILE", "Load an extension whose functions the views use"},
    [CLI_HELP] = {"help", nullptr, "Show help, on the command if one is given"},
    [CLI_VERSION] = {"version", nullptr, "Show the version"},
    [CLI_WHY] = {"why", nullptr, "Say why each view is used or not, instead of running the query"},
    [CLI_TUNE] = {"tune", nullptr, "Also tune, at the start and then at intervals"},
    [CLI_EVERY] = {"every", "DURATION", "The interval of --tune (default 1h)"},
    [CLI_BUDGET] = {"budget", "BYTES", "The most that tuned views may take up"},
    [CLI_COOLDOWN] = {"cooldown", "DURATION", "How long a tuned view may go unused"},
    [CLI_SOURCE] = {"source", "NAME", "This database's name in the export (default: its file's)"},
};

/* Not getopt, which would take a negative time, or SQL that opens with a comment, for an option. */
static bool is_option(const char *word) {
  const char *name = word + strspn(word, "-");
  size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_");
  return name != word && size && (!name[size] || name[size] == '=') && !strchr(word, '\n');
}

static cli_option find_option(const char *word) {
  if (strcmp(word, "-h") == 0)
    return CLI_HELP;
  const char *name = word + strspn(word, "-");
  size_t size = strcspn(name, "=");
  cli_option option = 0;
  while (option < CLI_OPTIONS &&
         (strlen(options[option].name) != size || strncmp(options[option].name, name, size) != 0))
    option++;
  return option;
}

/* Returns how many words the option takes up. */
static int read_option(cli_run *run, char **words) {
  cli_option option = find_option(words[0]);
  const char *equals = strchr(words[0], '=');
  if (option == CLI_OPTIONS)
    cli_fail(run, CLI_USAGE, "unknown option %s; see mview --help", words[0]);
  else if (!options[option].value && equals)
    cli_fail(run, CLI_USAGE, "--%s takes no value", options[option].name);
  else if (!options[option].value)
    run->options[option] = "";
  else if (!equals && !words[1])
    cli_fail(run, CLI_USAGE, "%s needs a value: %s", words[0], options[option].value);
  else
    run->options[option] = equals ? equals + 1 : words[1];
  return cli_ok(run) && options[option].value && !equals ? 2 : 1;
}

static void read_timeout(cli_run *run) {
  const char *text = run->options[CLI_TIMEOUT];
  run->timeout_ms = DEFAULT_TIMEOUT_MS;
  if (!text)
    return;
  char *end = nullptr;
  double seconds = strtod(text, &end);
  if (end != text && (!*end || strcmp(end, "s") == 0) && seconds >= 0 &&
      seconds <= LONGEST_TIMEOUT_SECONDS)
    run->timeout_ms = (int)(seconds * 1000);
  else
    cli_fail(run, CLI_USAGE, "--timeout takes a number of seconds from 0 to %d, not '%s'",
             LONGEST_TIMEOUT_SECONDS, text);
}

bool cli_read_options(cli_run *run, char **words) {
  run->arguments = words;
  bool ended = false;
  while (*words) {
    if (!ended && is_option(*words)) {
      words += read_option(run, words);
      continue;
    }
    if (!ended && strcmp(*words, "--") == 0)
      ended = true;
    else
      run->arguments[run->count++] = *words;
    words++;
  }
  run->arguments[run->count] = nullptr;
  if (run->options[CLI_CSV] && run->options[CLI_JSON])
    cli_fail(run, CLI_USAGE, "choose one of --csv and --json");
  read_timeout(run);
  return cli_ok(run);
}

static bool is_accepted(cli_option option, unsigned accepted) {
  return option < CLI_WHY || (accepted >> option & 1);
}

bool cli_check_options(cli_run *run, const char *command, unsigned accepted) {
  for (cli_option option = 0; option < CLI_OPTIONS; option++) {
    if (run->options[option] && !is_accepted(option, accepted))
      cli_fail(run, CLI_USAGE, "%s does not take --%s; see mview %s --help", command,
               options[option].name, command);
  }
  return cli_ok(run);
}

void cli_print_options(unsigned accepted) {
  puts("\nOptions:");
  for (cli_option option = 0; option < CLI_OPTIONS; option++) {
    const char *name = options[option].name;
    if (is_accepted(option, accepted))
      printf("  --%s %-*s %s\n", name, 17 - (int)strlen(name),
             options[option].value ? options[option].value : "", options[option].help);
  }
}

sqlite3_int64 cli_duration_option(cli_run *run, cli_option option, const char *otherwise) {
  /* The bucket that holds the last instant before 1970 starts one grain before 1970. */
  sqlite3_stmt *statement = cli_prepare(run, "SELECT -time_bucket(%Q, -1, 'UTC', 'ms')",
                                        run->options[option] ? run->options[option] : otherwise);
  sqlite3_int64 milliseconds = 0;
  if (statement && sqlite3_step(statement) == SQLITE_ROW)
    milliseconds = sqlite3_column_int64(statement, 0);
  else
    cli_fail(run, CLI_USAGE, "--%s takes a duration such as 30s, 10m or 1d, not '%s'",
             options[option].name, run->options[option]);
  sqlite3_finalize(statement);
  return milliseconds;
}

/* Only as SQLite would print it, so that a code such as 007 stays text. */
static bool is_number(const char *text) {
  const char *digits = text + (*text == '-');
  size_t whole = strspn(digits, DIGITS);
  size_t fraction = digits[whole] == '.' ? strspn(digits + whole + 1, DIGITS) : 0;
  return whole && (whole == 1 || *digits != '0') && !digits[whole + (fraction ? fraction + 1 : 0)];
}

void cli_bind(sqlite3_stmt *statement, int parameter, const char *argument) {
  errno = 0;
  sqlite3_int64 integer = strtoll(argument, nullptr, 10);
  if (strcmp(argument, "NULL") == 0)
    sqlite3_bind_null(statement, parameter);
  else if (errno || !is_number(argument))
    sqlite3_bind_text(statement, parameter, argument, -1, SQLITE_STATIC);
  else if (strchr(argument, '.'))
    sqlite3_bind_double(statement, parameter, strtod(argument, nullptr));
  else
    sqlite3_bind_int64(statement, parameter, integer);
}

/* A shell has no quotes to tell the year 2024 from the number, so look at the digits. */
static bool looks_like_date(const char *text) {
  size_t size = strspn(text, DIGITS);
  return !text[size] && (size == 4 || size == 8) && strncmp(text, "197", 3) >= 0 &&
         strncmp(text, "21", 2) < 0;
}

void cli_bind_bound(cli_run *run, sqlite3_stmt *statement, int parameter, const char *argument) {
  if (!statement || !argument || !*argument || strcmp(argument, "-") == 0 ||
      sqlite3_stricmp(argument, "NULL") == 0)
    return;
  if (looks_like_date(argument))
    cli_fail(run, CLI_USAGE,
             "%s could be a date or a number; write a date like 2024-03-01, or the number as +%s",
             argument, argument);
  else
    cli_bind(statement, parameter, argument);
}

char *cli_read_file(cli_run *run, const char *path) {
  bool standard = strcmp(path, "-") == 0;
  FILE *file = standard ? stdin : fopen(path, "r");
  char *text = nullptr;
  size_t capacity = 0;
  ssize_t size = file ? getdelim(&text, &capacity, 0, file) : -1;
  if (!file || ferror(file))
    cli_fail(run, CLI_FAILED, "cannot read %s: %s", path, strerror(errno));
  else if (size <= 0)
    cli_fail(run, CLI_FAILED, "%s holds no SQL", standard ? "standard input" : path);
  else if (!text[size - 1])
    cli_fail(run, CLI_FAILED, "%s is not UTF-8 text; save it as that", path);
  if (file && !standard)
    fclose(file);
  if (cli_ok(run))
    return text;
  free(text);
  return nullptr;
}

char *cli_read_sql(cli_run *run, const char *argument) {
  return strcmp(argument, "-") == 0 ? cli_read_file(run, "-") : cli_allocated(strdup(argument));
}
