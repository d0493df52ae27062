# Each file that passes leaves a stamp, so only changed ones are checked again.
# FILES='a.c b.h' checks just those.

CLANG_FORMAT := clang-format-$(LLVM)
CLANG_TIDY := clang-tidy-$(LLVM)
LINT_PACKAGES = $(TEST_PACKAGES) $(CLANG) $(CLANG_FORMAT) $(CLANG_TIDY) mypy shellcheck
FILES ?= $(shell find ext include test tools .ci -name node_modules -prune -o -type f -print)
C_FILES = $(filter %.c %.h,$(FILES))
PYTHON_FILES = $(filter-out test/%,$(filter %.py,$(FILES)))
SHELL_FILES = $(filter %.sh .ci/run,$(FILES))

.PHONY: lint lint-format lint-python lint-shell lint-layers lint-exports lint-unused format

lint: ## Check format, clang-tidy, warnings, types, layers, exported symbols and dead code
	@$(INSTALL_PACKAGES) $(LINT_PACKAGES)
	@+$(SUBMAKE) -k -O lint-format lint-python lint-shell lint-layers \
	  $(if $(filter file,$(origin FILES)),lint-exports lint-unused) \
	  $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.c,$(FILES)))
	@echo "Lint passed."

format: ## Format the C files
	@$(INSTALL_PACKAGES) $(CLANG_FORMAT)
	@$(CLANG_FORMAT) -i $(C_FILES)

lint-format:
	$(if $(C_FILES),$(CLANG_FORMAT) --dry-run -Werror $(C_FILES))

lint-python:
	$(if $(PYTHON_FILES),mypy --cache-dir $(BUILD)/lint/mypy --strict --no-error-summary \
	  $(MYPY_FLAGS) $(PYTHON_FILES))

lint-shell:
	$(if $(SHELL_FILES),shellcheck $(SHELL_FILES))

lint-layers:
	python3 tools/lint/layers.py

lint-exports: $(BUILD)/mview.so $(BUILD)/libmview.a
	tools/lint/exports.sh $^

# In the amalgamation every internal function is static, so the compiler knows which have no caller.
lint-unused: $(BUILD)/dist/mview.c
	$(CLANG) $(STANDARD) -fsyntax-only -Wunused-function -Wunused-const-variable -Werror $<

$(BUILD)/lint/ext/%: LINT_FLAGS = $(WARNINGS) -Iext
$(BUILD)/lint/tools/%: LINT_FLAGS = $(WARNINGS) $(TOOL_FLAGS)
$(BUILD)/lint/test/%: LINT_FLAGS = -Wall $(TEST_FLAGS)

# At its default depth, the analyzer alone would take half of CI's twenty minutes.
ANALYZER := -Xclang -analyzer-config -Xclang max-nodes=15000

# gcc gives its warnings here, and clang gives its own through clang-tidy.
$(BUILD)/lint/%.ok: % .clang-tidy test/.clang-tidy
	@mkdir -p $(@D)
	gcc $(STANDARD) -Iinclude $(LINT_FLAGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $(@:.ok=.d) $<
	$(CLANG_TIDY) --quiet $< -- $(STANDARD) -Iinclude $(LINT_FLAGS) $(ANALYZER) >$(@:.ok=.log) 2>&1 || \
	  { grep -A 2 'error: ' $(@:.ok=.log); echo "More in $(@:.ok=.log)"; exit 1; }
	@touch $@
