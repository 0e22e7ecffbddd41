/* What the futex benchmarks share: futex_rate.c counts calls, and futex_wake.c times wake-ups. */
#pragma once

#include <linux/futex.h>

#include "bench/crew.h"

struct futex_options {
	u32 threads;
	bool shared;
	bool silent;
	bool lock_memory;
};

extern const struct option_spec futex_option_table[];

/* Parses `all`, of which `options` is a part, fills in defaults and locks memory if asked. */
MUST_CHECK struct error *futex_prepare(struct bench *bench, const struct option_spec *table,
				       void *all, struct futex_options *options, char **argv);

static inline int futex_operation(const struct futex_options *options, int operation)
{
	return options->shared ? operation : operation | FUTEX_PRIVATE_FLAG;
}

static inline const char *futex_kind(const struct futex_options *options)
{
	return options->shared ? "shared" : "private";
}
