# `make` builds ./perf. `make SANITIZE=1` builds build/sanitize/perf under ASan and UBSan.

LIBRARIES := libelf libtraceevent libzstd zlib
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wundef -Wvla -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wno-format-nonliteral -Wno-unused-parameter $(if $(WERROR),-Werror)
PROJECT_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -pthread $(WARNINGS)
LDLIBS := $(shell pkg-config --libs $(LIBRARIES)) -liberty -lm

ifdef SANITIZE
BUILD := build/sanitize
PERF := $(BUILD)/perf
PROJECT_FLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
BUILD := build/release
PERF := perf
endif

LIBRARY_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard util/*/*.c arch/*/*.c))
COMMAND_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard *.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))

WORKLOADS := $(patsubst tests/%.c,build/%,$(wildcard tests/workloads/*.c))

.PHONY: all unit-tests workloads clean
all: $(PERF)
unit-tests: $(UNIT_TESTS)
workloads: $(WORKLOADS)

$(PERF): $(COMMAND_OBJECTS) $(LIBRARY_OBJECTS)
	$(CC) $(PROJECT_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(UNIT_TESTS): %: %.o $(TEST_SUPPORT) $(LIBRARY_OBJECTS)
	$(CC) $(PROJECT_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Every call keeps its frame. A workload adds flags with a line " * Build with: FLAGS".
WORKLOAD_FLAGS := -O0 -g -fno-omit-frame-pointer -pthread -D_GNU_SOURCE $(WARNINGS)
build/workloads/%: tests/workloads/%.c
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) -o $@ $< $(shell sed -n 's/^ \* Build with: //p' $<)

clean:
	$(RM) -r build perf

-include $(wildcard $(BUILD)/*.d $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
