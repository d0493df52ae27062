# The checks of `mview export` that need other engines, which are fetched into $(BUILD)/export.
# FLIGHTS=path adds the table `flights` of that database, split over eight sources.

EXPORT_ENGINES := $(abspath $(BUILD)/export)
EXPORT_SPEC_duckdb := duckdb-cli
EXPORT_SPEC_spark := pyspark openjdk=21
EXPORT_ENVIRONMENT = MVIEW_BUILD=$(abspath $(BUILD)) FLIGHTS="$$FLIGHTS" \
  PATH="$$PATH:$(EXPORT_ENGINES)/duckdb/bin"

.PHONY: test-export test-spark export-programs

$(BUILD)/export/%/bin:
	$(call conda_create,$(EXPORT_ENGINES)/$*,$(EXPORT_SPEC_$*))

export-programs: $(BUILD)/export/duckdb/bin
	@$(INSTALL_PACKAGES) $(TEST_PACKAGES)
	@+$(SUBMAKE) all

test-export: export-programs ## Export views, and merge them with DuckDB
	@$(EXPORT_ENVIRONMENT) python3 -B test/export/duckdb_check.py

test-spark: export-programs $(BUILD)/export/spark/bin ## Merge exports with a local Spark
	@$(EXPORT_ENVIRONMENT) JAVA_HOME=$(EXPORT_ENGINES)/spark/lib/jvm SPARK_LOCAL_IP=127.0.0.1 \
	  $(EXPORT_ENGINES)/spark/bin/python -B test/export/spark_check.py
