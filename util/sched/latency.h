/* The totals of tasks as rows: one for each thread, or one for all threads of a name. */
#pragma once

#include "util/sched/sched.h"

struct latency_row {
	/* Its first thread. */
	const struct task_atoms *task;
	u32 thread_count;
	u64 runtime_ns;
	struct delays delays;
	u64 preempted_count;
	u64 preempted_delay_ns;
	u64 p50_ns;
	u64 p99_ns;
};

typedef VEC(struct latency_row) latency_rows;
typedef u64 latency_key(const struct latency_row *row);
typedef VEC(latency_key *) latency_key_list;

/* Appends the sort keys that `names` stand for. Each puts its largest value first. */
MUST_CHECK struct error *latency_keys_parse(latency_key_list *keys, const char *names);
/* Each key's name in turn, and then NULL. */
const char *latency_key_name(size_t index);

/* Rows for the tasks that the sched's filter keeps and that ran or waited. Idle tasks have none. */
latency_rows latency_rows_create(const struct sched *sched, bool by_thread,
				 const latency_key_list *keys);
void latency_rows_destroy(latency_rows *rows);
