/*
 * A print format compiled into steps. It writes the text that libtraceevent would, many times
 * faster, with control characters escaped. It never reads outside a sample's data.
 */
#pragma once

#include "util/base/output.h"
#include "util/data/tracepoint_expr.h"

/* Names kernel code, for %ps and %pS. */
struct code_namer {
	/* Returns a name that is safe to print and moves *addr to its start; or returns NULL. */
	const char *(*name)(void *context, u64 *addr);
	void *context;
};

struct plan_step;

/* The first step, which lives in the compiler's arena; or NULL if no plan fits the format. */
struct plan_step *tracepoint_plan_compile(const struct expr_compiler *compiler,
					  const struct code_namer *namer);
void tracepoint_plan_print(struct plan_step *plan, struct output *out, struct raw_data raw);
