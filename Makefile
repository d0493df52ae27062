# Everything is built under $(BUILD). `make help` lists the targets, from their ## comments.
# Each folder of tools/ adds its own in a .mk file.

BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
JOBS ?= 2

# GCC builds mview. Clang lints, fuzzes and builds for other platforms.
LLVM := 22
CLANG := clang-$(LLVM)

STANDARD := -std=c23
WARNINGS := -Wall -Wextra -Wconversion
MV_CFLAGS = $(STANDARD) -fPIC -fvisibility=hidden -Iinclude -MMD -MP $(CPPFLAGS) $(CFLAGS)
TOOL_FLAGS := -D_GNU_SOURCE
TEST_FLAGS := -Iext -Itest -DSQLITE_CORE -D_GNU_SOURCE
LIBS = -lsqlite3 -lm -pthread

SOURCES := $(wildcard ext/*/*.c)
LOADABLE_OBJECTS := $(SOURCES:%.c=$(BUILD)/loadable/%.o)
STATIC_OBJECTS := $(SOURCES:%.c=$(BUILD)/static/%.o)

# A target that needs Debian packages installs them first, and then builds through $(SUBMAKE).
# INSTALL_PACKAGES=true skips that step.
INSTALL_PACKAGES ?= tools/setup/packages.sh
BUILD_PACKAGES := libc6-dev binutils libsqlite3-dev libxxhash-dev
SUBMAKE = $(MAKE) --no-print-directory -s $(if $(findstring -j,$(MAKEFLAGS)),,-j$(JOBS))

# $(call conda_create,DIR,SPECS) installs programs from conda-forge into DIR.
define conda_create
@command -v micromamba >/dev/null || \
  { echo "This needs micromamba, to fetch $(2) from conda-forge." >&2; exit 1; }
micromamba create -q -y -p $(abspath $(1)) -c conda-forge $(2)
endef

.PHONY: all clean help
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/mview.so $(BUILD)/libmview.a ## Build the extension, the static library and the tool

$(BUILD)/loadable/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(MV_CFLAGS) $(WARNINGS) -Iext -c $< -o $@

$(BUILD)/static/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(MV_CFLAGS) $(WARNINGS) -Iext -DSQLITE_CORE -c $< -o $@

# Tools see only the public header.
$(BUILD)/tools/%.o: tools/%.c
	@mkdir -p $(@D)
	$(CC) $(MV_CFLAGS) $(WARNINGS) $(TOOL_FLAGS) -c $< -o $@

# It stays mapped after its last connection closes: mapping it again is half the cost of a load.
$(BUILD)/mview.so: $(LOADABLE_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,nodelete $^ -lm -pthread -o $@

# One object whose internal names are local, so that they cannot clash with an application's.
$(BUILD)/libmview.a: $(STATIC_OBJECTS)
	$(CC) -r -nostdlib $^ -o $(BUILD)/static/mview.o
	$(OBJCOPY) --wildcard -G 'mview_*' -G sqlite3_mview_init $(BUILD)/static/mview.o
	rm -f $@
	$(AR) qcs $@ $(BUILD)/static/mview.o

clean: ## Remove everything that was built
	rm -rf $(BUILD)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

include $(sort $(wildcard tools/*/*.mk))

-include $(wildcard $(addprefix $(BUILD)/,*/*/*.d */*/*/*.d))
