/*
 * The PMUs that the kernel describes in sysfs, which SYSFS_PATH can move. Nothing is read before it
 * is asked for, and a PMU's terms and aliases are read one at a time.
 */
#pragma once

#include <linux/perf_event.h>

#include "util/base/arena.h"
#include "util/base/parse.h"

struct pmu {
	const char *name;
	const char *path;
	u32 type;
	/* It is in the CPU's cores, and so counts generic and raw events. */
	bool is_core;
	/* It counts for a whole package, through one CPU of each. */
	bool cpu_wide_only;
	/* Empty for all. The arena owns them. */
	number_set cpus;
};

/* Set `arena`, which gets all that lasts, and zero the rest. */
struct pmus {
	struct arena *arena;
	bool is_loaded;
	/* By type, which puts a hybrid CPU's greater cores first. */
	VEC(struct pmu) all;
	size_t core_count;
};

/* Where a term's value goes: its bits, from the lowest, fill the mask's. */
struct pmu_format {
	/* 0 for config, 1 for config1, and so on. */
	u32 word;
	u64 mask;
};

/* An event that the kernel has a name for. */
struct pmu_alias {
	const char *name;
	/* As in "event=0x3c,umask=1". */
	const char *terms;
	double scale;
	/* NULL for a plain number. */
	const char *unit;
};

/* Reads the list, unless that has been done. */
void pmus_load(struct pmus *pmus);
void pmus_deinit(struct pmus *pmus);
/* Whether the kernel has a driver for this CPU's counters. */
bool kernel_has_core_pmu(void);

/* Whether `name` is the PMU's in any case, or that of its kind, as "imc" for "uncore_imc_0". */
bool pmu_is_called(const struct pmu *pmu, const char *name);
void pmu_list_terms(const struct pmu *pmu, string_list *names);
void pmu_list_aliases(const struct pmu *pmu, string_list *names);
/* These two match in any letter case, and return false for a name that the PMU lacks. */
bool pmu_find_format(const struct pmu *pmu, const char *term, struct pmu_format *format);
bool pmu_find_alias(const struct pmu *pmu, const char *name, struct arena *arena,
		    struct pmu_alias *alias);
/* The bits of config that belong to some term. */
u64 pmu_config_mask(const struct pmu *pmu);

/* Replaces the term's bits. */
MUST_CHECK struct error *pmu_format_store(struct pmu_format format, u64 value,
					  struct perf_event_attr *attr);
