/* `perf sched latency`: a table of how long tasks waited for a CPU, as text or JSON. */
#pragma once

#include "util/sched/latency.h"
#include "util/view/json.h"

struct latency_options {
	latency_key_list keys;
	bool by_thread;
	bool histogram;
	bool json;
};

/* Reads the rest of a sched. */
MUST_CHECK struct error *latency_print(struct output *out, struct sched *sched,
				       const struct latency_options *options);

/* A row's figures, which `perf sched why` gives too. */
json_object *latency_row_json(const struct latency_row *row, bool by_thread);
