/* The events that this machine has, for perf list. */
#pragma once

#include "util/base/arena.h"
#include "util/base/parse.h"

/* In the order in which they are listed. */
enum event_kind {
	KIND_HARDWARE,
	KIND_SOFTWARE,
	KIND_TOOL,
	KIND_CACHE,
	KIND_PMU,
	KIND_MODEL_SPECIFIC,
	/* Patterns for names, such as "rNNN", and not events. */
	KIND_RAW_PATTERN,
	KIND_BREAKPOINT_PATTERN,
	KIND_TRACEPOINT,
};

/* All but `name` and `kind` may be NULL. Nothing is yet safe to print. */
struct catalog_entry {
	/* As -e takes it. */
	const char *name;
	enum event_kind kind;
	const char *alias;
	const char *pmu;
	const char *description;
	/* What it stands for, such as "raw=0x62" or a PMU's terms, or why it stands for nothing. */
	const char *encoding;
	/* What the CPU's table adds: the vendor's name for it, and where it is counted. */
	const char *notes;
	/* As in "2.5e-10Joules". */
	const char *scale_and_unit;
};

struct catalog_query {
	/* Categories such as "hw", and globs. An event need match just one. None means all. */
	char **words;
	/* NULL, or the only PMU to list. */
	const char *pmu;
	/* Also the hardware and cache events that would not open here. */
	bool with_unavailable;
};

/* A zeroed one is empty. */
struct catalog {
	VEC(struct catalog_entry) entries;
	struct arena arena;
};

MUST_CHECK struct error *catalog_fill(struct catalog *catalog, const struct catalog_query *query);
void catalog_deinit(struct catalog *catalog);
