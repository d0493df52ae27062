# A fuzz target is test/fuzz/NAME_fuzz.c, with an optional dictionary test/fuzz/NAME.dict and
# optional folders of first inputs in FUZZ_SEEDS_NAME. `make fuzz-NAME` runs one. The corpus, and
# any input that fails, stay in $(BUILD)/fuzz.

FUZZ_SECONDS ?= 60
FUZZ_PACKAGES = $(TEST_PACKAGES) $(CLANG) libclang-rt-$(LLVM)-dev
FUZZ_NAMES := $(patsubst test/fuzz/%_fuzz.c,%,$(wildcard test/fuzz/*_fuzz.c))
FUZZ_SEEDS_zone := /usr/share/zoneinfo/Australia /usr/share/zoneinfo/Atlantic

.PHONY: fuzz fuzz-programs

$(BUILD)/test/%_fuzz: $(BUILD)/test/%_fuzz.o $(BUILD)/test/support.a
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer $^ -lcmocka $(LIBS) -o $@

fuzz-programs:
	@$(INSTALL_PACKAGES) $(FUZZ_PACKAGES)
	@+$(SUBMAKE) BUILD=$(BUILD)/fuzz CC=$(CLANG) CFLAGS='$(SANITIZE_FLAGS) -fsanitize=fuzzer-no-link' \
	  $(FUZZ_NAMES:%=$(BUILD)/fuzz/test/fuzz/%_fuzz)

fuzz: ## Run each fuzz target for FUZZ_SECONDS
	@+$(SUBMAKE) $(FUZZ_NAMES:%=fuzz-%)

fuzz-%: fuzz-programs
	@mkdir -p $(BUILD)/fuzz/corpus/$*
	@$(BUILD)/fuzz/test/fuzz/$*_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=25 \
	  -artifact_prefix=$(BUILD)/fuzz/$*- $(addprefix -dict=,$(wildcard test/fuzz/$*.dict)) \
	  $(BUILD)/fuzz/corpus/$* $(FUZZ_SEEDS_$*) >$(BUILD)/fuzz/$*.log 2>&1 || \
	  { tail -n 60 $(BUILD)/fuzz/$*.log; exit 1; }
	@echo "ok    $*: $$(tail -n 1 $(BUILD)/fuzz/$*.log)"
