CLI_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tools/cli/*.c))

all: $(BUILD)/bin/mview

$(BUILD)/bin/mview: $(CLI_OBJECTS) $(BUILD)/libmview.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@
