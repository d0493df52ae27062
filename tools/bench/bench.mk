# SECTIONS='queries build' runs just those, FLIGHTS=path adds the flights, and BENCH_FLAGS passes
# other options (BENCH_FLAGS=--help lists them). Databases and results stay in $(BUILD)/bench.

BENCH_PYTHON ?= $(abspath $(BUILD)/bench/python)

.PHONY: bench bench-quick

$(BENCH_PYTHON)/bin/python:
	$(call conda_create,$(BENCH_PYTHON),python-duckdb)

# The driver runs on Python's SQLite, so that every side has the same one.
$(BUILD)/bench/driver: $(BUILD)/tools/bench/driver.o | $(BENCH_PYTHON)/bin/python
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lsqlite3 -ldl -Wl,-rpath,$(BENCH_PYTHON)/lib -o $@

bench: ## Time mview beside SQLite and DuckDB, and check every answer
	@$(INSTALL_PACKAGES) $(BUILD_PACKAGES)
	@+$(SUBMAKE) all $(BUILD)/bench/driver
	@PYTHONPATH=tools $(BENCH_PYTHON)/bin/python -B -m bench --build $(BUILD) \
	  $(if $(FLIGHTS),--flights '$(FLIGHTS)') $(BENCH_FLAGS) $(SECTIONS)

bench-quick: ## The same on a fiftieth of the rows
	@+$(SUBMAKE) bench BENCH_FLAGS='--quick $(BENCH_FLAGS)'
