#include "support/plain.h"

void plain_open(plain *self, const char *path) {
  *self = (plain){.db = open_plain(path)};
  self->database = mv_database_open(self->db, &self->status);
  assert_good(self);
}

void plain_close(plain *self) {
  close_database(self->db);
  mv_database_free(self->database);
  mv_arena_free(&self->arena);
  mv_status_clear(&self->status);
}

void assert_good(const plain *self) {
  if (!mv_ok(&self->status))
    fail_msg("%s", mv_status_text(&self->status));
}

int plain_set_up(void **state) {
  *state = test_malloc(sizeof(plain));
  plain_open(*state, ":memory:");
  return 0;
}

int plain_tear_down(void **state) {
  plain_close(*state);
  test_free(*state);
  return 0;
}
