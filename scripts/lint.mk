# `make lint`. A stamp in build/lint/ marks each file that passed, so only changes are checked
# again. `make build/lint/FILE.ok` checks one file.

PRODUCT_HEADERS := $(wildcard *.h util/*/*.h util/*/*/*.h arch/*.h arch/*/*.h bench/*.h)
LINT_SOURCES := $(SOURCES) $(WORKLOAD_SOURCES) $(FUZZ_SOURCES)
LINT_HEADERS := $(PRODUCT_HEADERS) $(wildcard tests/*/*.h)

scripts_for = $(shell grep -lsd skip '^#!.*$(1)' .ci/* scripts/* tests/* tests/*/*)
LINT_SHELL := $(sort $(call scripts_for,sh$$) $(wildcard completion/*.bash tests/*.bash tests/*.bats))
LINT_PYTHON := $(sort $(call scripts_for,python) $(wildcard tests/*/*.py tests/*/*/*.py))

stamps = $(patsubst %,build/lint/%.ok,$(1))

.PHONY: lint lint-layers format
lint: lint-layers docs $(call stamps,$(LINT_HEADERS) $(LINT_SHELL) python web $(LINT_SOURCES))

format:
	@clang-format -i $(LINT_SOURCES) $(LINT_HEADERS)

lint-layers:
	@scripts/check-layers $(LIBRARY_SOURCES) $(COMMAND_SOURCES) $(PRODUCT_HEADERS)

# clang-tidy checks headers through the sources that include them.
$(call stamps,$(LINT_SOURCES)): build/lint/%.ok: % .clang-format .clang-tidy
	@mkdir -p $(@D)
	clang-format --dry-run --Werror $<
	clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) -fno-caret-diagnostics
	@$(CC) $(LANGUAGE) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	@touch $@

$(call stamps,$(LINT_HEADERS)): build/lint/%.ok: % .clang-format
	clang-format --dry-run --Werror $<
	@mkdir -p $(@D) && touch $@

$(call stamps,$(LINT_SHELL)): build/lint/%.ok: %
	shellcheck $<
	@mkdir -p $(@D) && touch $@

$(call stamps,python): $(LINT_PYTHON)
	flake8 --max-line-length 100 $^
	mypy --strict --scripts-are-modules --cache-dir build/lint/mypy --no-error-summary $^
	@touch $@

$(call stamps,web): $(wildcard util/view/flame/web/*.js*)
	tsc --checkJs --noEmit --allowJs --strict --target es2019 --typeRoots $(<D) $(filter %.js,$^)
	NODE_PATH=/usr/share/nodejs eslint --format unix --no-eslintrc --config $(filter %.json,$^) \
		$(filter %.js,$^)
	@mkdir -p $(@D) && touch $@

-include $(patsubst %,build/lint/%.d,$(LINT_SOURCES))
