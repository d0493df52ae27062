#include "view/options.h"

#include "sql/tree.h"

enum {
  DEFINITION = 1 << MV_IN_DEFINITION | 1 << MV_IN_CREATE,
  ALTERABLE = DEFINITION | 1 << MV_IN_ALTER
};

typedef enum form { TEXT, FLAG, CHOICE, GRAIN, DURATION, UNIT, ROWS } form;

typedef struct option {
  const char *name;
  form form;
  int places;
  size_t member; /* its offset in mv_options */
} option;

#define MEMBER(name) offsetof(mv_options, name)

/* In the order of mv_option. */
static const option known[] = {
    {"time", TEXT, DEFINITION, MEMBER(time)},
    {"time_bucket", GRAIN, DEFINITION, MEMBER(time_bucket)},
    {"time_unit", UNIT, DEFINITION, MEMBER(time_unit)},
    {"time_zone", TEXT, DEFINITION, MEMBER(time_zone)},
    {"shard_rows", ROWS, DEFINITION, MEMBER(shard_rows)},
    {"with_data", CHOICE, DEFINITION, MEMBER(with_data)},
    {"materialized_only", FLAG, ALTERABLE, MEMBER(materialized_only)},
    {"upkeep", CHOICE, ALTERABLE, MEMBER(manual_upkeep)},
    {"min_lag", DURATION, ALTERABLE, MEMBER(min_lag)},
    {"max_staleness", DURATION, ALTERABLE, MEMBER(max_staleness)},
    {"rewrite", FLAG, ALTERABLE, MEMBER(rewrite)},
    {"snapshot", FLAG, DEFINITION, MEMBER(snapshot)},
    {"comment", TEXT, ALTERABLE, MEMBER(comment)},
    {"if_not_exists", FLAG, 1 << MV_IN_CREATE, MEMBER(if_not_exists)},
    {"discard_history", FLAG, 1 << MV_IN_ALTER, MEMBER(discard_history)},
};

/* A shard is built in memory, and may have a cell for each row. */
enum { MIN_SHARD_ROWS = 2, MAX_SHARD_ROWS = 100000000 };

mv_options mv_options_default(void) {
  return (mv_options){.time_bucket = {.kind = MV_GRAIN_FIXED, .length = {3600, 0}},
                      .time_zone = "UTC",
                      .shard_rows = MV_DEFAULT_SHARD_ROWS,
                      .rewrite = true};
}

static bool read_flag(const char *value, bool *flag) {
  static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
  for (size_t i = 0; i < MV_COUNT(words); i++) {
    if (mv_same_name(value, words[i])) {
      *flag = i % 2;
      return true;
    }
  }
  return false;
}

static bool fail_value(const char *value, const char *valid, mv_status *status) {
  return mv_fail(status, "'%!.60q' is not valid; use %s", value, valid);
}

static bool read_choice(mv_options *options, mv_option which, const char *value,
                        mv_status *status) {
  if (which == MV_OPTION_UPKEEP) {
    options->manual_upkeep = mv_same_name(value, "manual");
    return options->manual_upkeep || mv_same_name(value, "auto") ||
           fail_value(value, "auto or manual", status);
  }
  bool at_once;
  if (mv_same_name(value, "deferred"))
    options->with_data = MV_WITH_DATA_DEFERRED;
  else if (read_flag(value, &at_once))
    options->with_data = at_once ? MV_WITH_DATA : MV_WITH_NO_DATA;
  else
    return fail_value(value, "true, false or deferred", status);
  return true;
}

static bool read_rows(const char *value, int64_t *rows, mv_status *status) {
  const char *at = value;
  for (*rows = 0; *at >= '0' && *at <= '9' && *rows <= MAX_SHARD_ROWS; at++)
    *rows = *rows * 10 + (*at - '0');
  return (!*at && *rows >= MIN_SHARD_ROWS && *rows <= MAX_SHARD_ROWS) ||
         mv_fail(status, "'%!.60q' is not valid; use a whole number from %d to %d", value,
                 MIN_SHARD_ROWS, MAX_SHARD_ROWS);
}

static bool read_value(mv_options *options, mv_option which, const char *value, mv_status *status) {
  void *member = (char *)options + known[which].member;
  mv_value text = mv_string(value);
  switch (known[which].form) {
  case TEXT:
    *(const char **)member = value;
    return true;
  case FLAG:
    return read_flag(value, member) || fail_value(value, "true or false", status);
  case CHOICE:
    return read_choice(options, which, value, status);
  case GRAIN:
    return mv_grain_parse(&text, member, status);
  case DURATION:
    return mv_duration_parse(&text, member, status);
  case UNIT:
    return mv_unit_parse(mv_value_bytes(&text), member, status);
  default:
    return read_rows(value, member, status);
  }
}

static bool allows(mv_options_place place, size_t which) {
  return known[which].places >> place & 1;
}

static void fail_name(const char *name, bool exists, mv_options_place place, mv_status *status) {
  mv_buffer valid = {};
  for (size_t i = 0; i < MV_COUNT(known); i++)
    if (allows(place, i))
      mv_put_format(&valid, "%s%s", valid.size ? ", " : "", known[i].name);
  const char *problem = !exists                ? "unknown option"
                        : place == MV_IN_ALTER ? "only a new view can have another"
                                               : "this is no place for the option";
  mv_fail(status, "%s %!.60s; the options here are %s", problem, name,
          mv_buffer_text(&valid, status));
  mv_buffer_free(&valid);
}

/* -1 on failure. */
static int find_option(const char *name, mv_options_place place, mv_status *status) {
  size_t which = 0;
  while (which < MV_COUNT(known) && !mv_same_name(name, known[which].name))
    which++;
  if (which < MV_COUNT(known) && allows(place, which))
    return (int)which;
  fail_name(name, which < MV_COUNT(known), place, status);
  return -1;
}

static bool ends_value(mv_token token) {
  return token.kind == MV_TOKEN_END || mv_token_is(token, ",");
}

/* Takes one quoted token, or bare text such as `15 minutes` up to the next comma. */
static const char *take_value(mv_token *token, mv_arena *arena, mv_status *status) {
  mv_token first = *token, last = first;
  bool tangled = false;
  for (; !ends_value(*token); *token = mv_token_next(*token)) {
    last = *token;
    tangled |= strchr("'\"`[=", last.text[0]) != nullptr;
  }
  if (last.text == first.text && (first.kind == MV_TOKEN_STRING || first.kind == MV_TOKEN_QUOTED))
    return mv_token_unquote(first, arena, status);
  if (ends_value(first))
    mv_fail(status, "the value is missing");
  else if (tangled)
    mv_fail(status, "put the whole value in single quotes, and a comma before the next option");
  else
    return mv_arena_copy(arena, first.text, (size_t)(last.text + last.size - first.text), status);
  return nullptr;
}

const char *mv_take_option_value(mv_token *token, mv_arena *arena, mv_status *status) {
  mv_token equals = mv_token_next(*token);
  if (!mv_token_is(equals, "=")) {
    mv_fail(status, "write the option as %.*s = value", MV_SPAN(*token));
    return nullptr;
  }
  *token = mv_token_next(equals);
  return take_value(token, arena, status);
}

/* Returns the bit of the option that it has read, or 0. */
static uint32_t parse_option(mv_options *options, mv_token *token, mv_options_place place,
                             mv_arena *arena, mv_status *status) {
  const char *name = mv_token_unquote(*token, arena, status);
  int which = name ? find_option(name, place, status) : -1;
  if (which < 0)
    return 0;
  const char *value = mv_take_option_value(token, arena, status);
  if (value && read_value(options, (mv_option)which, value, status))
    return 1U << which;
  mv_status_prefix(status, known[which].name);
  return 0;
}

bool mv_options_parse(mv_options *options, const char *text, mv_options_place place,
                      mv_arena *arena, mv_status *status) {
  if (strlen(text) > MV_MAX_SQL_BYTES)
    return mv_fail(status, "the options are longer than %d bytes", MV_MAX_SQL_BYTES);
  mv_options parsed = *options;
  uint32_t seen = 0;
  for (mv_token token = mv_token_first(text); token.kind != MV_TOKEN_END;
       token = mv_token_next(token)) {
    if (mv_token_is(token, ","))
      continue;
    mv_token name = token;
    uint32_t bit = parse_option(&parsed, &token, place, arena, status);
    if (!bit)
      return false;
    if (seen & bit)
      return mv_fail(status, "the option %.*s is given twice; keep one", MV_SPAN(name));
    seen |= bit;
  }
  parsed.given |= seen;
  *options = parsed;
  return true;
}

/* A duration may be what no grain is: zero, or centuries and a fraction of a second. */
static void put_grain(mv_buffer *buffer, mv_grain grain) {
  mv_put_byte(buffer, '\'');
  if (grain.length.seconds && grain.length.nanoseconds)
    mv_put_format(buffer, "%lld.%09ds", (long long)grain.length.seconds, grain.length.nanoseconds);
  else if (grain.length.seconds || grain.length.nanoseconds)
    mv_put_grain(buffer, &grain);
  else
    mv_put_byte(buffer, '0');
  mv_put_byte(buffer, '\'');
}

static void put_value(mv_buffer *buffer, const mv_options *options, mv_option which) {
  static const char *const with_data[] = {"true", "deferred", "false"};
  const void *member = (const char *)options + known[which].member;
  switch (known[which].form) {
  case TEXT:
    mv_put_format(buffer, "%Q", *(const char *const *)member);
    break;
  case FLAG:
    mv_put_text(buffer, *(const bool *)member ? "true" : "false");
    break;
  case CHOICE:
    mv_put_text(buffer, which == MV_OPTION_WITH_DATA ? with_data[options->with_data]
                        : options->manual_upkeep     ? "manual"
                                                     : "auto");
    break;
  case GRAIN:
    put_grain(buffer, options->time_bucket);
    break;
  case DURATION:
    put_grain(buffer, (mv_grain){.kind = MV_GRAIN_FIXED, .length = *(const mv_instant *)member});
    break;
  case UNIT:
    mv_put_format(buffer, "%Q", mv_unit_name(options->time_unit));
    break;
  default:
    mv_put_format(buffer, "%lld", (long long)options->shard_rows);
  }
}

void mv_put_options(mv_buffer *buffer, const mv_options *options, mv_options_place place) {
  const char *separator = "";
  for (size_t i = 0; i < MV_COUNT(known); i++) {
    if (!mv_option_given(options, (mv_option)i) || !allows(place, i) ||
        !allows(MV_IN_DEFINITION, i))
      continue;
    mv_put_format(buffer, "%s%s=", separator, known[i].name);
    put_value(buffer, options, (mv_option)i);
    separator = ", ";
  }
}
