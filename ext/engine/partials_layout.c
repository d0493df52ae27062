#include "engine/partials_layout.h"

#include "sql/token.h"
#include "view/analysis.h"

enum { LONGEST_NAME = 60 };

static bool check_kind(const mv_view *view, mv_status *status) {
  const mv_definition *definition = view->definition;
  if (!definition)
    return mv_view_require(view, status);
  if (definition->kind != MV_VIEW_AGGREGATE)
    return mv_fail(status, "a %s view has no partials to merge; copy its rows with SELECT",
                   definition->kind == MV_VIEW_ROWS ? "row" : "snapshot");
  if (definition->join[0])
    return mv_fail(status, "the partials of a join view mean nothing without its lookup tables; "
                           "make a view that groups by the join key, and join after merging");
  return true;
}

static bool is_taken(const char *const *names, size_t count, const char *name) {
  for (size_t i = 0; i < count; i++) {
    if (names[i] && mv_same_name(names[i], name))
      return true;
  }
  return false;
}

/* The words of a text, as a name that is none of the `count` taken ones. */
static const char *plain_name(const char *text, const char *const *taken, size_t count,
                              mv_arena *arena, mv_status *status) {
  char words[LONGEST_NAME + 1] = "";
  size_t size = 0;
  bool gap = false;
  for (; text && *text && size + 1 < LONGEST_NAME; text++) {
    char letter = (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);
    bool kept = (letter >= 'a' && letter <= 'z') || (size && letter >= '0' && letter <= '9');
    if (kept && gap && size)
      words[size++] = '_';
    if (kept)
      words[size++] = letter;
    gap = !kept;
  }
  const char *stem = size ? words : "key";
  const char *name = mv_arena_printf(arena, status, "%s", stem);
  for (int number = 2; name && is_taken(taken, count, name); number++)
    name = mv_arena_printf(arena, status, "%s_%d", stem, number);
  return name;
}

/* The first output that shows this place of the rows before the finish, or NULL. */
static const mv_output *output_at(const mv_definition *definition, size_t place) {
  for (size_t i = 0; i < definition->outputs.count; i++) {
    if (definition->outputs.items[i].source == (int)place)
      return &definition->outputs.items[i];
  }
  return nullptr;
}

static const mv_input *key_input(const mv_definition *definition, size_t key) {
  return &definition->inputs.items[definition->keys.items[key]];
}

static const char *arguments_of(const mv_definition *definition, const mv_partial *partial,
                                mv_arena *arena, mv_status *status) {
  const mv_input *inputs = definition->inputs.items;
  mv_buffer text = {};
  for (int i = 0; i < partial->kind->argument_count; i++)
    mv_put_format(&text, "%s%s", i ? ", " : "", inputs[partial->arguments[i]].label);
  if (partial->filter >= 0)
    mv_put_format(&text, "%sWHERE %s", text.size ? " " : "", inputs[partial->filter].label);
  return mv_buffer_finish(&text, arena, status);
}

const char **mv_partial_names(const mv_view *view, mv_arena *arena, mv_status *status) {
  if (!check_kind(view, status))
    return nullptr;
  const mv_definition *definition = view->definition;
  size_t keys = definition->keys.count;
  const char **names = MV_NEW(arena, const char *, keys + definition->partials.count, status);
  for (size_t i = 0; i < keys && mv_ok(status); i++) {
    const mv_output *output = output_at(definition, 1 + i);
    names[i] = plain_name(output ? output->name : key_input(definition, i)->label, names, i, arena,
                          status);
  }
  for (size_t i = 0; i < definition->partials.count && mv_ok(status); i++) {
    const mv_partial *partial = &definition->partials.items[i];
    const char *text = mv_arena_printf(arena, status, "%s %s", partial->kind->name,
                                       arguments_of(definition, partial, arena, status));
    names[keys + i] = plain_name(text, names, keys + i, arena, status);
  }
  return mv_ok(status) ? names : nullptr;
}

mv_grain mv_partial_grain(const mv_view *view) {
  const mv_definition *definition = view->definition;
  if (definition->time_input < 0)
    return (mv_grain){};
  return definition->own_grain.kind ? definition->own_grain : view->options.time_bucket;
}

typedef struct lister {
  const mv_view *view;
  const char **names;
  mv_stored_rows *rows;
  mv_status *status;
  MV_LIST(const char *) columns; /* the names of the results so far */
} lister;

static void add(lister *self, const char *role, const char *name, const char *kind,
                const char *source, mv_value detail) {
  mv_rows_add(self->rows, (mv_value[]){mv_string(role), mv_string(name), mv_string(kind),
                                       mv_string(source), detail});
}

static void list_view(lister *self) {
  const mv_definition *definition = self->view->definition;
  mv_grain grain = mv_partial_grain(self->view);
  mv_buffer text = {};
  if (grain.kind)
    mv_put_grain(&text, &grain);
  const char *const facts[][2] = {
      {"table", definition->names.table.written},
      {"where", definition->filter},
      {"time", grain.kind ? definition->inputs.items[definition->time_input].label : nullptr},
      {"time_bucket", text.size ? mv_buffer_text(&text, self->status) : nullptr},
      {"groups_by", definition->own_grain.kind ? "bucket" : nullptr},
      {"time_zone", self->view->zone ? self->view->options.time_zone : nullptr}};
  for (size_t i = 0; i < MV_COUNT(facts); i++) {
    if (facts[i][1])
      add(self, "view", facts[i][0], nullptr, facts[i][1], (mv_value){});
  }
  mv_buffer_check(&text, self->status);
  mv_buffer_free(&text);
}

static void list_stored(lister *self) {
  const mv_definition *definition = self->view->definition;
  size_t keys = definition->keys.count;
  for (size_t i = 0; i < keys; i++) {
    const mv_input *input = key_input(definition, i);
    add(self, "key", self->names[i], nullptr, input->label, mv_string(input->typing.collation));
  }
  for (size_t i = 0; i < definition->partials.count; i++) {
    const mv_partial *partial = &definition->partials.items[i];
    const mv_partial_kind *kind = partial->kind;
    const char *collation =
        kind->collated_argument < 0
            ? nullptr
            : definition->inputs.items[partial->arguments[kind->collated_argument]]
                  .typing.collation;
    add(self, "partial", self->names[keys + i], kind->name,
        arguments_of(definition, partial, self->rows->arena, self->status), mv_string(collation));
  }
}

/* One place of the rows before the finish. Without a name, it gets one that no column has. */
static void list_result(lister *self, size_t place, const char *name) {
  const mv_definition *definition = self->view->definition;
  mv_arena *arena = self->rows->arena;
  size_t keys = definition->keys.count;
  const char *kind = place ? "key" : "bucket";
  const char *source = place && place <= keys ? self->names[place - 1] : nullptr;
  const char *words = place ? source : kind;
  mv_value parameter = {};
  if (place > keys) {
    const mv_measure *measure = &definition->measures.items[place - 1 - keys];
    const mv_partial *partial = &definition->partials.items[measure->partial];
    kind = measure->aggregate->name;
    source = self->names[keys + (size_t)measure->partial];
    parameter = measure->parameter;
    words = mv_arena_printf(arena, self->status, "%s %s %s", kind,
                            measure->aggregate->distinct ? "distinct" : "",
                            arguments_of(definition, partial, arena, self->status));
  }
  if (!name) {
    name = plain_name(words, self->columns.items, self->columns.count, arena, self->status);
    (void)MV_ARENA_PUSH(arena, self->columns, name, self->status);
  }
  add(self, "result", name, kind, source, parameter);
}

static void list_results(lister *self) {
  const mv_definition *definition = self->view->definition;
  for (size_t i = 0; i < definition->outputs.count; i++) {
    const mv_output *output = &definition->outputs.items[i];
    (void)MV_ARENA_PUSH(self->rows->arena, self->columns, output->name, self->status);
    if (output->source < 0)
      add(self, "later", output->name, nullptr, nullptr, (mv_value){});
    else
      list_result(self, (size_t)output->source, output->name);
  }
  if (!definition->finish)
    return;
  /* Whoever finishes the query needs what the view does not show, too. */
  size_t places = 1 + definition->keys.count + definition->measures.count;
  for (size_t place = definition->own_grain.kind ? 0 : 1; place < places; place++) {
    if (!output_at(definition, place))
      list_result(self, place, nullptr);
  }
  const mv_aggregation *aggregation = &definition->analysis->aggregation;
  const char *const clauses[] = {aggregation->core->having ? "HAVING" : nullptr,
                                 aggregation->distinct ? "DISTINCT" : nullptr,
                                 aggregation->core->select->order_by.count ? "ORDER BY" : nullptr,
                                 definition->limited ? "LIMIT" : nullptr};
  for (size_t i = 0; i < MV_COUNT(clauses); i++) {
    if (clauses[i])
      add(self, "later", clauses[i], nullptr, nullptr, (mv_value){});
  }
}

void mv_list_layout(const mv_view *view, mv_stored_rows *rows, mv_status *status) {
  lister self = {.view = view,
                 .names = mv_partial_names(view, rows->arena, status),
                 .rows = rows,
                 .status = status};
  if (!self.names)
    return;
  list_view(&self);
  list_stored(&self);
  list_results(&self);
}
