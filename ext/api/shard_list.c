/* mview_shards. */
#include "api/management.h"

#include "engine/key_range.h"
#include "engine/refresh.h"
#include "engine/request.h"

typedef struct shard_lister {
  mv_function_call *call;
  mv_view *view;
  mv_bucket_form form;
} shard_lister;

static void add_shard(const shard_lister *self, const char *state, mv_value first, mv_cut rows,
                      const mv_time_span *span) {
  mv_function_call *call = self->call;
  mv_database *database = self->view->connection->database;
  mv_bucket_form form = span && mv_span_is_timed(span) ? self->form : MV_BUCKET_NULL;
  mv_value row[] = {mv_integer((int64_t)call->rows->rows.count + 1),
                    mv_key_value(database, first, call->arena, call->status),
                    mv_key_value(database, rows.last, call->arena, call->status),
                    {},
                    {},
                    mv_integer(rows.rows),
                    mv_string(state)};
  for (int end = 0; form && end < 2; end++)
    row[3 + end] = mv_bucket_value(end ? span->last : span->first, form, self->view->unit,
                                   call->arena, call->status);
  mv_rows_add(call->rows, row);
}

static mv_value first_key(const shard_lister *self, mv_range range) {
  return mv_cut_range(self->view, range, 1, self->call->arena, self->call->status).last;
}

static void list_tree(const shard_lister *self, mv_tree *tree, bool history) {
  mv_status *status = self->call->status;
  mv_range range = {};
  for (mv_entry shard; (shard = mv_tree_after(tree, range.after, nullptr)).shards;
       range.after = shard.last) {
    range.last = shard.last;
    bool current = mv_entry_is_current(&shard);
    if (history)
      shard.span.last = mv_just_after(shard.span.last);
    if (history)
      add_shard(self, "retired", (mv_value){}, (mv_cut){.rows = shard.base_rows}, &shard.span);
    else
      add_shard(self,
                current         ? "materialized"
                : shard.changed ? "changed"
                                : "unbuilt",
                first_key(self, range),
                (mv_cut){shard.last,
                         current ? shard.base_rows : mv_count_rows(self->view, &range, status),
                         false},
                current ? &shard.span : nullptr);
  }
  if (history)
    return;
  range.last = (mv_value){};
  mv_cut tail = mv_cut_range(self->view, range, INT64_MAX, self->call->arena, status);
  if (tail.rows)
    add_shard(self, "tail", first_key(self, range), tail, nullptr);
}

static void list_shards(mv_function_call *call, mv_view *view) {
  mv_state state;
  mv_tree tree;
  mv_status *status = call->status;
  if (mv_state_read(view, &state, call->arena, status) &&
      (!view->definition || !state.history.size))
    mv_view_require(view, status);
  if (!mv_ok(status) || view->definition->kind == MV_VIEW_SNAPSHOT)
    return;
  shard_lister self = {call, view, MV_BUCKET_NULL};
  if (view->definition->time_input >= 0)
    self.form = mv_view_bucket_form(view, &state, call->arena, status);
  if (mv_tree_open(&tree, mv_view_blocks(view, true), state.history, status))
    list_tree(&self, &tree, true);
  mv_tree_close(&tree);
  mv_blame_history(status);
  if (!mv_ok(&view->fault))
    return;
  if (view->problem) {
    add_shard(&self, "tail", (mv_value){}, (mv_cut){.rows = mv_count_rows(view, nullptr, status)},
              nullptr);
    return;
  }
  if (mv_tree_open_marked(&tree, view, &state, status))
    list_tree(&self, &tree, false);
  mv_tree_close(&tree);
}

void mv_run_shards(mv_function_call *call) {
  mv_with_named_view(call, list_shards);
}
