/*
 * What every benchmark shares: its options and its results. A benchmark states each result in all
 * three formats, and only the chosen one is printed. Text is held back until bench_flush, so a
 * benchmark that refuses its options prints nothing but the error.
 */
#pragma once

#include "util/base/options.h"
#include "util/view/json.h"

/* More than any kernel would start, and few enough to size arrays by. */
#define BENCH_MAX_TASKS 65536

enum bench_format {
	BENCH_DEFAULT,
	BENCH_SIMPLE,
	BENCH_JSON,
};

struct bench {
	struct output out;
	enum bench_format format;
	/* 0 leaves the number of runs to the benchmark. */
	u32 repeat;
	/* The running benchmark's name, as in "mem memcpy", and its JSON object. */
	const char *name;
	json_object *result;
};

/* `argv` holds its own name and its options. */
typedef struct error *benchmark(struct bench *bench, char **argv);

benchmark bench_sched_messaging, bench_sched_pipe, bench_syscall_basic, bench_mem_memcpy,
	bench_mem_memset, bench_numa_mem, bench_futex_hash, bench_futex_wake,
	bench_futex_wake_parallel, bench_futex_requeue, bench_futex_lock_pi, bench_epoll_wait,
	bench_epoll_ctl;

/* A u32 above 0; the same up to BENCH_MAX_TASKS; and nanoseconds, from seconds or with a unit. */
option_setter bench_set_count, bench_set_tasks, bench_set_duration;

#define OPT_COUNT(letter, name, field, help) \
	OPT_CALL(letter, name, ARG_REQUIRED, "n", field, bench_set_count, help)
#define OPT_TASKS(letter, name, field, help) \
	OPT_CALL(letter, name, ARG_REQUIRED, "n", field, bench_set_tasks, help)
#define OPT_SECONDS(letter, name, field, help) \
	OPT_CALL(letter, name, ARG_REQUIRED, "seconds", field, bench_set_duration, help)

MUST_CHECK struct error *bench_parse(struct bench *bench, const struct option_spec *table,
				     void *options, char **argv);

/* Each prints only in its format: the default, and simple. */
PRINTF_LIKE(2, 3) void bench_text(struct bench *bench, const char *format, ...);
PRINTF_LIKE(2, 3) void bench_simple(struct bench *bench, const char *format, ...);
/* Shows the text so far, before a measurement that takes a while. */
MUST_CHECK struct error *bench_flush(struct bench *bench);

/* One figure from each run, or from each thread. */
typedef VEC(double) figures;

struct summary {
	double mean;
	/* The standard error, as a share of the mean. */
	double error_percent;
};

struct summary figures_summarize(const figures *values);
/* Puts the summary and the values into the JSON result under `key`, and returns the summary. */
struct summary bench_keep(struct bench *bench, const char *key, const figures *values);

typedef struct error *timed_run(void *context, u64 *elapsed_ns);

/*
 * Repeats a fixed piece of work and prints its mean time, and the rate of its `operations` unless
 * that is 0.
 */
MUST_CHECK struct error *bench_total_time(struct bench *bench, timed_run *run, void *context,
					  u64 operations);

static inline double to_seconds(u64 ns)
{
	return (double)ns / NSEC_PER_SEC;
}
