# make             builds ./perf
# make demo        records a small program and shows its report
# make check       runs the tests, or those named by TESTS=
# make check-arm64 cross-builds for arm64 and runs the tests on files under qemu-user
# make install     installs under PREFIX (/usr/local) and DESTDIR; make uninstall undoes it
# make deb         builds a Debian package in build/
# make lint        runs the formatter, the linters and the layering check
# make format      lays out all C as the formatter wants it
# make fuzz        runs the fuzzers, or those named by FUZZERS=, for SECONDS= each
# make docs        builds the manual pages in build/man
# make benchmark   compares speed with Debian's perf, for all rows or those named by ROWS=
#
# SANITIZE=1 builds and tests build/sanitize/perf under ASan and UBSan. WERROR=1 adds -Werror.

LIBRARIES := json-c libdeflate libdw libelf liblzma libtraceevent libzstd zlib
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wundef -Wvla -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wno-format-nonliteral -Wno-unused-parameter $(if $(WERROR),-Werror)
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I. -isystem build/generated -pthread
# Where libopcodes needs libbfd only to print an error, ours does that, and no command pays to
# relocate all of libbfd.
BINUTILS := -Wl,-u,log_error,--defsym=_bfd_error_handler=log_error \
	-lopcodes -lbfd -lsframe
# Loading these as shared libraries would take longer than all the rest of a small command.
# Expanded late, after any missing packages have been installed.
LDLIBS = -Wl,-Bstatic $(BINUTILS) $(shell pkg-config --libs $(LIBRARIES)) -lprotobuf-c -lncursesw \
	-ltinfo -liberty -Wl,-Bdynamic -lm

ifdef SANITIZE
BUILD := build/sanitize
PERF := $(BUILD)/perf
VARIANT := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
BUILD := build/release
PERF := perf
VARIANT :=
endif
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(VARIANT) $(CPPFLAGS) $(CFLAGS)

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
LIBRARY_SOURCES := $(wildcard util/*/*.c util/*/*/*.c arch/*.c arch/*/*.c bench/*.c)
COMMAND_SOURCES := $(wildcard *.c)
UNIT_SOURCES := $(wildcard tests/unit/*.c)
WORKLOAD_SOURCES := $(wildcard tests/workloads/*.c)
PPROF := build/generated/util/view/export/pprof.pb-c
SOURCES := $(LIBRARY_SOURCES) $(COMMAND_SOURCES) $(UNIT_SOURCES)

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(filter %_test.c,$(UNIT_SOURCES)))
WORKLOADS := $(patsubst tests/%.c,build/%,$(WORKLOAD_SOURCES))
MANUAL := $(patsubst Documentation/%.adoc,build/man/%.1,$(wildcard Documentation/*.adoc))
TESTS ?= $(UNIT_TESTS) $(wildcard tests/*.bats)

.PHONY: all unit-tests workloads docs demo check benchmark clean name-missing-packages FORCE
.DELETE_ON_ERROR:

all: $(PERF)
unit-tests: $(UNIT_TESTS)
workloads: $(WORKLOADS)
docs: $(MANUAL)

$(PERF): $(call objects,$(COMMAND_SOURCES)) $(BUILD)/libperf.a
	$(COMPILE) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(UNIT_TESTS): %: %.o $(call objects,$(filter-out %_test.c,$(UNIT_SOURCES))) $(BUILD)/libperf.a
	$(COMPILE) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka -lpfm

$(BUILD)/libperf.a: $(call objects,$(LIBRARY_SOURCES) $(PPROF).c)
	@$(RM) $@
	$(AR) rcsT $@ $^

# Changes when the compiler or the user's flags do, so that two builds never mix their objects.
SETTINGS = '$(subst ','\'',$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS))'
$(BUILD)/settings build/workloads/settings: FORCE
	@mkdir -p $(@D)
	@echo $(SETTINGS) | cmp -s - $@ || echo $(SETTINGS) >$@

$(BUILD)/%.o: %.c $(BUILD)/settings | name-missing-packages
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(PPROF).c $(PPROF).h &: util/view/export/pprof.proto | name-missing-packages
	@mkdir -p build/generated
	protoc-c --c_out=build/generated $<

$(call objects,util/view/export/pprof.c) build/lint/util/view/export/pprof.c.ok: $(PPROF).h

# The assembler embeds these, so the compiler does not list them.
$(call objects,util/view/flame/page.c): $(wildcard util/view/flame/web/*.*)

# Every call keeps its frame. A workload adds flags with a line " * Build with: FLAGS".
WORKLOAD_FLAGS := -O0 -g -fno-omit-frame-pointer -pthread -D_GNU_SOURCE $(WARNINGS)
build/workloads/%: tests/workloads/%.c build/workloads/settings
	$(CC) $(WORKLOAD_FLAGS) -o $@ $< $(shell sed -n 's/^ \* Build with: //p' $<)

build/man/%.1: Documentation/%.adoc
	asciidoctor --backend manpage --verbose --failure-level INFO --out-file $@ $<

name-missing-packages:
	@scripts/packages name build

# These build in a second make, so that -j cannot compile before the packages are there.
SUBMAKE_FLAGS = --silent $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

demo:
	@scripts/packages install build
	@$(MAKE) $(SUBMAKE_FLAGS) all build/workloads/split
	./$(PERF) record -g -o build/demo.data build/workloads/split 1000
	./$(PERF) report -i build/demo.data --stdio --no-children --percent-limit 1

check:
	@scripts/packages install build check
	@$(MAKE) $(SUBMAKE_FLAGS) all workloads $(filter-out %.bats,$(TESTS))
	@PERF='$(CURDIR)/$(PERF)' tests/run $(TESTS)

benchmark:
	@scripts/packages install build benchmark
	@$(MAKE) $(SUBMAKE_FLAGS) all workloads
	@tests/benchmark/run --perf $(PERF) $(BENCHMARK_FLAGS) $(ROWS)

clean:
	$(RM) -r build perf

include scripts/fuzz.mk scripts/lint.mk scripts/install.mk scripts/arm64.mk
-include $(patsubst %.c,$(BUILD)/%.d,$(SOURCES))
