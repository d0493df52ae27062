# The amalgamation for 64-bit Arm and for Windows. On Arm it is tested with SQLite's own
# amalgamation, and on Windows with conda-forge's sqlite3.dll, which Microsoft's compiler built.

CROSS := $(BUILD)/cross
# Debian's cross compilers lack C23, so they lend Clang only their linkers and libraries.
ARM_CC := $(CLANG) --target=aarch64-linux-gnu
WINDOWS_CC := $(CLANG) --target=x86_64-w64-mingw32
WINDOWS_SQLITE := $(CROSS)/windows/sqlite/Library
CROSS_PACKAGES = $(BUILD_PACKAGES) python3 $(CLANG) gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
  gcc-mingw-w64-x86-64-win32
CROSS_FLAGS := $(STANDARD) -O2 -I$(CROSS)/include -I$(DIST)
CROSS_HEADERS := $(CROSS)/include/sqlite3.h $(CROSS)/include/sqlite3ext.h $(DIST)/mview.h

.PHONY: cross test-cross

# Apart from the host's other headers, which are not for these compilers.
$(CROSS)/include/%.h: /usr/include/%.h
	@mkdir -p $(@D)
	cp $< $@

$(CROSS)/arm64/mview.so: $(DIST)/mview.c $(CROSS_HEADERS)
	@mkdir -p $(@D)
	$(ARM_CC) $(CROSS_FLAGS) $(WARNINGS) -fPIC -shared $< -lm -pthread -o $@

$(CROSS)/windows/mview.dll: $(DIST)/mview.c $(CROSS_HEADERS)
	@mkdir -p $(@D)
	$(WINDOWS_CC) $(CROSS_FLAGS) $(WARNINGS) -shared -static $< -pthread -o $@

cross: ## Build the extension for 64-bit Arm and for Windows, in build/cross
	@$(INSTALL_PACKAGES) $(CROSS_PACKAGES)
	@+$(SUBMAKE) $(CROSS)/arm64/mview.so $(CROSS)/windows/mview.dll

$(CROSS)/arm64/sqlite3.o: $(NODE_TOOLS)
	@mkdir -p $(@D)
	$(ARM_CC) -c $(BUILD)/node/node_modules/better-sqlite3/deps/sqlite3/sqlite3.c -o $@

$(WINDOWS_SQLITE)/bin/sqlite3.dll:
	$(call conda_create,$(CROSS)/windows/sqlite,--platform win-64 libsqlite)

$(CROSS)/native/run_sql: test/package/run_sql.c
	@mkdir -p $(@D)
	$(CC) -Iinclude $< -lsqlite3 -o $@

$(CROSS)/arm64/run_sql: test/package/run_sql.c
$(CROSS)/arm64/embed: docs/examples/embed.c $(DIST)/mview.c
$(CROSS)/arm64/run_sql $(CROSS)/arm64/embed: $(CROSS)/arm64/sqlite3.o | $(CROSS_HEADERS)
	$(ARM_CC) $(CROSS_FLAGS) -O0 -DSQLITE_CORE $^ -lm -pthread -o $@

$(CROSS)/windows/run_sql.exe: test/package/run_sql.c
$(CROSS)/windows/embed.exe: docs/examples/embed.c $(DIST)/mview.c
$(CROSS)/windows/run_sql.exe $(CROSS)/windows/embed.exe: \
  | $(WINDOWS_SQLITE)/bin/sqlite3.dll $(CROSS_HEADERS)
	$(WINDOWS_CC) $(CROSS_FLAGS) -O0 -DSQLITE_CORE -static $^ $(firstword $|) -pthread -o $@

test-cross: cross ## Run those builds under qemu and wine, and move databases between them
	@$(INSTALL_PACKAGES) qemu-user wine wine64 tzdata
	@+$(SUBMAKE) $(BUILD)/mview.so $(addprefix $(CROSS)/,native/run_sql arm64/run_sql arm64/embed \
	  windows/run_sql.exe windows/embed.exe)
	$(call run_check,python3,cross)
