# The differential test is one program of several files.

$(BUILD)/test/differential/differential_test: \
  $(patsubst %.c,$(BUILD)/%.o,$(wildcard test/differential/*.c)) $(BUILD)/test/support.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka $(LIBS) -o $@
