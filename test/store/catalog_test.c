#include "store/catalog.h"
#include "support/plain.h"

static const mv_table *describe(plain *self, const char *schema, const char *name) {
  mv_catalog *catalog = mv_catalog_open(self->database, &self->arena, &self->status);
  const mv_table *table = catalog->table(catalog, schema, name, &self->status);
  assert_good(self);
  return table;
}

static const mv_function *function(plain *self, const char *name, int argument_count) {
  mv_catalog *catalog = mv_catalog_open(self->database, &self->arena, &self->status);
  const mv_function *found = catalog->function(catalog, name, argument_count, &self->status);
  assert_good(self);
  return found;
}

static void columns_have_types_collations_and_expressions(void **state) {
  plain *self = *state;
  run(self->db, "CREATE TABLE \"A (b\"(id INTEGER PRIMARY KEY, p DECIMAL(10, 2) DEFAULT (1 + 2),"
                "k varchar(9) NOT NULL COLLATE nocase CHECK (CAST(k AS TEXT) <> ','), b, f double,"
                "g INT GENERATED ALWAYS AS ( /* x */ max(p, 1) -- y\n) STORED)");
  run(self->db, "ALTER TABLE \"A (b\" ADD COLUMN h AS (g + 1)");
  const mv_table *table = describe(self, nullptr, "a (B");
  assert_string_equal(table->name, "A (b");
  assert_string_equal(table->schema, "main");
  const mv_affinity affinities[] = {MV_AFFINITY_INTEGER, MV_AFFINITY_NUMERIC, MV_AFFINITY_TEXT,
                                    MV_AFFINITY_BLOB,    MV_AFFINITY_REAL,    MV_AFFINITY_INTEGER,
                                    MV_AFFINITY_BLOB};
  assert_int_equal(table->column_count, MV_COUNT(affinities));
  for (int i = 0; i < table->column_count; i++)
    assert_int_equal(table->columns[i].affinity, affinities[i]);
  assert_string_equal(table->columns[1].default_sql, "1 + 2");
  assert_string_equal(table->columns[1].collation, "BINARY");
  assert_string_equal(table->columns[2].collation, "NOCASE");
  assert_true(table->columns[2].not_null);
  assert_null(table->columns[2].generated_sql);
  assert_string_equal(table->columns[5].generated_sql, "max(p, 1)");
  assert_string_equal(table->columns[6].generated_sql, "g + 1");

  run(self->db, "CREATE TABLE s(a ANY) STRICT; CREATE TABLE n(a ANY)");
  assert_int_equal(describe(self, nullptr, "s")->columns[0].affinity, MV_AFFINITY_BLOB);
  assert_int_equal(describe(self, nullptr, "n")->columns[0].affinity, MV_AFFINITY_NUMERIC);
}

static void the_rowid_is_found_under_any_name(void **state) {
  static const struct {
    const char *shape, *rowid_name;
    int rowid_column;
  } cases[] = {
      {"(a, id INTEGER PRIMARY KEY)", "rowid", 1},
      {"(id INTEGER, PRIMARY KEY(id DESC))", "rowid", 0},
      {"(id INTEGER PRIMARY KEY DESC)", "rowid", -1},
      {"(id INT PRIMARY KEY, RowId)", "_rowid_", -1},
      {"(rowid, _rowid_, oid, id INTEGER PRIMARY KEY)", "id", 3},
      {"(rowid, _rowid_, oid)", "", -1},
      {"(id INTEGER PRIMARY KEY) WITHOUT ROWID", "", -1},
  };
  plain *self = *state;
  for (size_t i = 0; i < MV_COUNT(cases); i++) {
    run(self->db, "DROP TABLE IF EXISTS t; CREATE TABLE t%s", cases[i].shape);
    const mv_table *table = describe(self, "main", "t");
    assert_int_equal(table->rowid_column, cases[i].rowid_column);
    assert_string_equal(table->rowid_name ? table->rowid_name : "", cases[i].rowid_name);
    assert_int_equal(table->without_rowid, strstr(cases[i].shape, "WITHOUT") != nullptr);
  }
}

static void assert_indexes(const mv_table *table) {
  assert_int_equal(table->index_count, 2);
  const mv_index *made = &table->indexes[0], *primary = &table->indexes[1];
  assert_true(made->unique && made->droppable && !made->primary);
  assert_int_equal(made->term_count, 3);
  assert_string_equal(made->terms[0].expression, "substr(a, 1, 2)");
  assert_int_equal(made->terms[1].column, 1);
  assert_string_equal(made->terms[1].collation, "RTRIM");
  assert_string_equal(made->terms[2].expression, "b + desc");
  assert_string_equal(made->where_sql, "b IN (1, 2)");
  assert_true(primary->primary && !primary->droppable && !primary->where_sql);
  assert_int_equal(primary->term_count, 2);
  assert_int_equal(primary->terms[0].column, 1);
}

static void indexes_survive_a_trip_through_bytes(void **state) {
  plain *self = *state;
  run(self->db, "CREATE TABLE t(a, b, desc, PRIMARY KEY(b, a)) WITHOUT ROWID;"
                "CREATE UNIQUE INDEX i ON t(substr(a, 1, 2) DESC, b COLLATE rtrim, b + desc) "
                "WHERE b IN (1, 2) -- why\n");
  const mv_table *table = describe(self, nullptr, "t");
  assert_indexes(table);
  mv_buffer bytes = {};
  mv_put_table(&bytes, table);
  mv_reader reader = mv_reader_of(mv_buffer_bytes(&bytes));
  assert_indexes(mv_get_table(&reader, "main", &self->arena, &self->status));
  assert_int_equal(reader.left, 0);
  for (size_t size = 0; size < bytes.size; size++) {
    reader = mv_reader_of((mv_bytes){bytes.data, size});
    assert_null(mv_get_table(&reader, "main", &self->arena, &self->status));
    assert_int_equal(self->status.code, MV_DAMAGED);
    mv_status_clear(&self->status);
  }
  mv_buffer_free(&bytes);
}

static void schemas_are_searched_as_sqlite_does(void **state) {
  plain *self = *state;
  run(self->db, "ATTACH ':memory:' AS \"Other\"; CREATE TABLE other.t(a); CREATE TABLE other.u(a);"
                "CREATE VIEW t AS SELECT 1; CREATE VIRTUAL TABLE f USING fts5(a)");
  assert_int_equal(describe(self, nullptr, "t")->kind, MV_TABLE_VIEW);
  assert_int_equal(describe(self, nullptr, "f")->kind, MV_TABLE_VIRTUAL);
  assert_string_equal(describe(self, nullptr, "u")->schema, "Other");
  assert_string_equal(describe(self, "OTHER", "t")->schema, "Other");
  assert_null(describe(self, "main", "u"));
  assert_null(describe(self, "nowhere", "t"));
  run(self->db, "CREATE TEMP TABLE t(a)");
  assert_string_equal(describe(self, nullptr, "t")->schema, "temp");
}

static void give_one(sqlite3_context *context, int, sqlite3_value **) {
  sqlite3_result_int(context, 1);
}

static void define(plain *self, const char *name, int argument_count, int flags) {
  assert_int_equal(sqlite3_create_function(self->db, name, argument_count, SQLITE_UTF8 | flags,
                                           nullptr, give_one, nullptr, nullptr),
                   SQLITE_OK);
}

static void a_call_reaches_its_overload(void **state) {
  plain *self = *state;
  assert_true(function(self, "MAX", 1)->aggregate);
  assert_false(function(self, "max", 3)->aggregate);
  assert_false(function(self, "random", 0)->deterministic);
  assert_true(function(self, "json_extract", 2)->innocuous);
  assert_true(function(self, "load_extension", 1)->direct_only);
  assert_null(function(self, "abs", 2));
  define(self, "lower", -1, SQLITE_DETERMINISTIC);
  define(self, "printf", 0, SQLITE_INNOCUOUS);
  assert_true(function(self, "lower", 1)->overrides);
  assert_false(function(self, "lower", 2)->overrides);
  assert_false(function(self, "lower", 1)->innocuous);
  assert_true(function(self, "printf", 0)->built_in);
}

static void case_sensitive_like_is_still_built_in(void **state) {
  plain *self = *state;
  run(self->db, "PRAGMA case_sensitive_like = ON");
  const mv_function *like = function(self, "like", 2);
  assert_true(like->deterministic && like->innocuous && !like->overrides);
  define(self, "like", 2, 0);
  assert_true(function(self, "like", 2)->overrides);
}

static void asking_expires_no_statement(void **state) {
  plain *self = *state;
  run(self->db, "CREATE TABLE t(a UNIQUE); PRAGMA trusted_schema = OFF");
  uint64_t epoch = mv_schema_epoch(self->database, "main", &self->status);
  describe(self, nullptr, "t");
  function(self, "abs", 1);
  mv_catalog *catalog = mv_catalog_open(self->database, &self->arena, &self->status);
  assert_false(catalog->trusts_schema(catalog));
  assert_int_equal(mv_schema_epoch(self->database, "main", &self->status), epoch);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      PLAIN_TEST(columns_have_types_collations_and_expressions),
      PLAIN_TEST(the_rowid_is_found_under_any_name),
      PLAIN_TEST(indexes_survive_a_trip_through_bytes),
      PLAIN_TEST(schemas_are_searched_as_sqlite_does),
      PLAIN_TEST(a_call_reaches_its_overload),
      PLAIN_TEST(case_sensitive_like_is_still_built_in),
      PLAIN_TEST(asking_expires_no_statement),
  };
  return cmocka_run_group_tests_name("catalog", tests, nullptr, nullptr);
}
