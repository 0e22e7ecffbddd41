# `make check-arm64` cross-builds build/arm64/perf, and runs under qemu-user the tests that only
# read files, since qemu has no perf_event_open.

ARM64 := build/arm64
SYSROOT := $(ARM64)/sysroot
ARM64_CC ?= aarch64-linux-gnu-gcc
ARM64_LIBRARIES = $(filter lib% %-dev,$(shell scripts/packages list build)) libcmocka-dev
ARM64_UNIT_TESTS := $(UNIT_TESTS:$(BUILD)/%=$(ARM64)/%)
FILE_TESTS := annotate buildid_list contents diff export flamegraph merge perf processes reader \
	released report report_fields report_graph sched_model sched_views script script_options \
	symbols_dwarf symbols_elf symbols_jit symbols_jitdump symbols_kernel symbols_stored threads \
	tui unwind_built wall
ARM64_TESTS ?= $(ARM64_UNIT_TESTS:=.qemu) $(FILE_TESTS:%=tests/%.bats)

.PHONY: arm64 check-arm64

arm64: $(ARM64)/libraries
	@scripts/packages install build arm64
	@PKG_CONFIG_SYSROOT_DIR='$(SYSROOT)' \
	PKG_CONFIG_LIBDIR='$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(SYSROOT)/usr/share/pkgconfig' \
	$(MAKE) $(SUBMAKE_FLAGS) BUILD=$(ARM64) PERF=$(ARM64)/perf AR=aarch64-linux-gnu-ar \
		CC='$(ARM64_CC) --sysroot=$(SYSROOT)' all unit-tests

check-arm64: arm64
	@scripts/packages install check
	@$(MAKE) $(SUBMAKE_FLAGS) workloads $(ARM64)/perf.qemu $(filter %.qemu,$(ARM64_TESTS))
	@PERF='$(CURDIR)/$(ARM64)/perf.qemu' PERF_MACHINE=aarch64 tests/run $(ARM64_TESTS)

# Fetches again only when the list of libraries changes.
$(ARM64)/libraries: FORCE
	@echo $(ARM64_LIBRARIES) | cmp -s - $@ || { $(RM) -r $@ $(SYSROOT) && \
		scripts/sysroot arm64 $(SYSROOT) $(ARM64_LIBRARIES) && echo $(ARM64_LIBRARIES) >$@; }

# Stands in for a binfmt handler, which only root could register.
$(ARM64)/%.qemu: FORCE
	@printf '#!/bin/sh\nexec qemu-aarch64 -L "%s" "%s" "$$@"\n' \
		'$(abspath $(SYSROOT))' '$(abspath $(@:.qemu=))' >$@
	@chmod +x $@
