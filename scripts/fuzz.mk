# `make fuzz [FUZZERS="NAME..."] [SECONDS=N]` runs each libFuzzer target tests/fuzz/NAME_fuzz.c in
# turn. Its corpus grows in build/fuzz/corpus/NAME, and an input that fails is left in build/fuzz.

FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZ_TARGETS := $(patsubst %.c,$(BUILD)/%,$(filter %_fuzz.c,$(FUZZ_SOURCES)))
FUZZERS ?= $(patsubst %_fuzz,%,$(notdir $(FUZZ_TARGETS)))
SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_WRAPPED := open stat statfs access scandir mount sched_getaffinity
# Clang would count NULL + 0, the end of every empty vector, as a pointer overflow.
FUZZ_VARIANT := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
	-fno-sanitize=pointer-overflow

.PHONY: fuzz fuzz-targets
fuzz:
	@scripts/packages install build fuzz
	@$(MAKE) $(SUBMAKE_FLAGS) all workloads
	@$(MAKE) $(SUBMAKE_FLAGS) BUILD=build/fuzz CC='$(FUZZ_CC)' CFLAGS='-O1 -gline-tables-only' \
		VARIANT='$(FUZZ_VARIANT)' fuzz-targets
	@PERF='$(CURDIR)/$(PERF)' tests/fuzz/run $(SECONDS) $(FUZZERS)

fuzz-targets: $(FUZZ_TARGETS)

# tests/fuzz/fuzz.c stands between the product and the files that an input names.
$(FUZZ_TARGETS): %: %.o $(call objects,tests/fuzz/fuzz.c $(filter builtin-%,$(COMMAND_SOURCES))) \
		$(BUILD)/libperf.a
	$(COMPILE) $(LDFLAGS) -fsanitize=fuzzer $(FUZZ_WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(LDLIBS)

-include $(patsubst %.c,$(BUILD)/%.d,$(FUZZ_SOURCES))
