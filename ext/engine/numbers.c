#include "engine/numbers.h"

static mv_value ask(const mv_number_reader *self, const mv_value *value, mv_status *status) {
  mv_database *database = ((const mv_sqlite_numbers *)self)->database;
  /* A stored blob is read as text in the database's encoding, and a bound one always as UTF-8. */
  mv_statement statement =
      mv_prepare_text(database, status,
                      value->type == MV_BLOB
                          ? "WITH stored(x) AS MATERIALIZED (SELECT ?1) SELECT sum(x) FROM stored"
                          : "SELECT sum(?1)");
  mv_bind(&statement, 1, *value);
  mv_value number = mv_step(&statement) ? mv_column_value(&statement, 0) : (mv_value){};
  return mv_finish(&statement) && mv_is_number(&number) ? number : (mv_value){};
}

mv_sqlite_numbers mv_numbers_of(mv_database *database) {
  return (mv_sqlite_numbers){{ask}, database};
}
