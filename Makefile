# Everything is built under $(BUILD). `make help` lists the targets.

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wconversion
MV_CFLAGS = -std=c11 -fPIC -fvisibility=hidden -Iext -Iinclude -MMD -MP $(CPPFLAGS) $(CFLAGS)
LIBS = -lsqlite3 -lm -pthread

SOURCES := $(wildcard ext/*/*.c)
LOADABLE_OBJECTS := $(SOURCES:%.c=$(BUILD)/loadable/%.o)
STATIC_OBJECTS := $(SOURCES:%.c=$(BUILD)/static/%.o)

TEST_SOURCES := $(wildcard test/*/*_test.c)
TEST_PROGRAMS := $(TEST_SOURCES:%.c=$(BUILD)/%)
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard test/support/*.c))

.PHONY: all test clean
.SECONDARY:

all: $(BUILD)/mview.so $(BUILD)/libmview.a

$(BUILD)/loadable/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(MV_CFLAGS) $(WARNINGS) -c $< -o $@

$(BUILD)/static/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(MV_CFLAGS) $(WARNINGS) -DSQLITE_CORE -c $< -o $@

$(BUILD)/mview.so: $(LOADABLE_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared $^ -lm -pthread -o $@

$(BUILD)/libmview.a: $(STATIC_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/test/%.o: test/%.c
	@mkdir -p $(@D)
	$(CC) $(MV_CFLAGS) -Itest -DSQLITE_CORE -D_GNU_SOURCE -c $< -o $@

$(BUILD)/test/support.a: $(TEST_SUPPORT)
	@mkdir -p $(@D)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/test/%_test: $(BUILD)/test/%_test.o $(BUILD)/test/support.a $(BUILD)/libmview.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(LIBS) -o $@

test: all $(TEST_PROGRAMS)
	@set -e; for program in $(TEST_PROGRAMS); do $$program; done

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
