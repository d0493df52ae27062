# A test is a cmocka program test/LAYER/NAME_test.c, or an executable script test/LAYER/NAME_test.py
# that finds the build in $MVIEW_BUILD. ONLY=word runs those with that word in their path.

TEST_PACKAGES = $(BUILD_PACKAGES) libcmocka-dev sqlite3 tzdata python3
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard test/support/*.c))
SCRIPTS := test/*/*_test.py
SCRIPTS_NEED := all
ALL_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/*/*_test.c)) $(wildcard $(SCRIPTS))
TESTS = $(foreach test,$(ALL_TESTS),$(if $(findstring $(or $(ONLY),_test),$(test)),$(test)))
RUN_TESTS = MVIEW_BUILD=$(abspath $(BUILD)) tools/test/run.sh $(JOBS) $(TESTS)

.PHONY: test test-programs test-zones test-versions test-refusal sanitize tsan soak

$(BUILD)/test/%.o: test/%.c
	@mkdir -p $(@D)
	$(CC) $(MV_CFLAGS) $(TEST_FLAGS) -c $< -o $@

# Unlike libmview.a, this keeps the internal names visible.
$(BUILD)/test/support.a: $(TEST_SUPPORT) $(STATIC_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/test/%_test: $(BUILD)/test/%_test.o $(BUILD)/test/support.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(LIBS) -o $@

test-programs:
	@$(INSTALL_PACKAGES) $(TEST_PACKAGES)
	@echo "Building the tests in $(BUILD)"
	@+$(SUBMAKE) $(if $(filter %.py,$(TESTS)),$(SCRIPTS_NEED)) $(TESTS)

test: test-programs ## Run the tests; ONLY=word picks some
	@$(RUN_TESTS)

soak: test-programs ## Run the tests with the random ones at full length
	@MVIEW_SOAK=1 $(RUN_TESTS)

SANITIZE_FLAGS := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all \
  -fsanitize=address,undefined,float-cast-overflow

# The stock shell cannot load a sanitized extension, so of the scripts only the tool's are run.
SANITIZED_TEST = $(SUBMAKE) test BUILD=$(BUILD)/$@ SCRIPTS='test/cli/*_test.py' \
  SCRIPTS_NEED=$(BUILD)/$@/bin/mview

sanitize: ## Run the tests under AddressSanitizer and UndefinedBehaviorSanitizer
	@+UBSAN_OPTIONS=print_stacktrace=1 $(SANITIZED_TEST) CFLAGS='$(SANITIZE_FLAGS)'

tsan: ## Run the supervisor's tests under ThreadSanitizer
	@+$(SANITIZED_TEST) CFLAGS='-O1 -g -fsanitize=thread' ONLY=supervisor

test-zones: ## Compare local buckets with Python's zoneinfo, in every zone
	@$(INSTALL_PACKAGES) $(TEST_PACKAGES)
	@+$(SUBMAKE) $(BUILD)/mview.so
	python3 test/time/zoneinfo_check.py $(BUILD)/mview.so

SQLITE_SPEC_refused := sqlite=3.37
SQLITE_SPEC_oldest := sqlite=3.38
SQLITE_SPEC_newest := sqlite

$(BUILD)/sqlite/%/bin/sqlite3:
	$(call conda_create,$(BUILD)/sqlite/$*,'$(SQLITE_SPEC_$*)')

# One build meets each library, as it does on users' machines. It must also compile against each.
test-versions: test-refusal test-on-oldest test-on-newest ## Run the tests on SQLite 3.38 and on the newest

test-refusal: $(BUILD)/sqlite/refused/bin/sqlite3
	@$(INSTALL_PACKAGES) $(TEST_PACKAGES)
	@+$(SUBMAKE) all
	@MVIEW_BUILD=$(abspath $(BUILD)) python3 -B test/package/old_sqlite_check.py

test-on-%: RELEASE = $(abspath $(BUILD)/sqlite/$*)
test-on-%: $(BUILD)/sqlite/%/bin/sqlite3 test-programs
	@echo "SQLite $$($< --version | cut -d ' ' -f 1)"
	@$(CC) $(STANDARD) -fsyntax-only $(WARNINGS) -Werror -I$(RELEASE)/include -Iext -Iinclude $(SOURCES)
	@PATH="$(RELEASE)/bin:$$PATH" LD_PRELOAD=$(RELEASE)/lib/libsqlite3.so.0 $(RUN_TESTS)
