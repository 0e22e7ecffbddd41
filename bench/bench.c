#include "bench/bench.h"

#include "util/stat/tally.h"

static struct error *set_positive(u32 *field, const char *arg, u32 max)
{
	u64 value;

	TRY(parse_count(arg, max, &value));
	*field = (u32)value;
	return value ? NULL : error_usage("must be at least 1");
}

struct error *bench_set_count(void *field, const char *arg)
{
	return set_positive(field, arg, UINT32_MAX);
}

struct error *bench_set_tasks(void *field, const char *arg)
{
	return set_positive(field, arg, BENCH_MAX_TASKS);
}

struct error *bench_set_duration(void *field, const char *arg)
{
	TRY(parse_duration(arg, NSEC_PER_SEC, field));
	return *(u64 *)field ? NULL : error_usage("must be above 0");
}

struct error *bench_parse(struct bench *bench, const struct option_spec *table, void *options,
			  char **argv)
{
	AUTO_FREE char *usage = xasprintf("bench %s [<options>]", bench->name);

	TRY(options_parse(&(struct command_syntax){ usage, table, true }, options, argv, &argv));
	if (*argv)
		return error_usage("unexpected argument '%s'; see 'perf bench %s -h'", *argv,
				   bench->name);
	return NULL;
}

PRINTF_LIKE(3, 0)
static void print_in(struct bench *bench, enum bench_format wanted, const char *format,
		     va_list args)
{
	AUTO_FREE char *text = xvasprintf(format, args);

	if (bench->format == wanted)
		output_str(&bench->out, text);
}

void bench_text(struct bench *bench, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_in(bench, BENCH_DEFAULT, format, args);
	va_end(args);
}

void bench_simple(struct bench *bench, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_in(bench, BENCH_SIMPLE, format, args);
	va_end(args);
}

struct error *bench_flush(struct bench *bench)
{
	return output_flush(&bench->out);
}

struct summary figures_summarize(const figures *values)
{
	struct tally tally = {};

	vec_for_each(value, values)
		tally_add(&tally, *value);
	return (struct summary){ tally.mean, tally_error_percent(&tally) };
}

struct summary bench_keep(struct bench *bench, const char *key, const figures *values)
{
	struct summary summary = figures_summarize(values);
	json_object *object = json_set(bench->result, key, json_object_new_object());

	json_set_double(object, "mean", summary.mean);
	json_set_double(object, "error_percent", summary.error_percent);

	json_object *array = json_set(object, "values", json_object_new_array());

	vec_for_each(value, values)
		json_append(array, json_object_new_double(*value));
	return summary;
}

struct error *bench_total_time(struct bench *bench, timed_run *run, void *context, u64 operations)
{
	AUTO_VEC figures seconds = {};

	while (seconds.count < (bench->repeat ?: 1)) {
		u64 elapsed_ns;

		TRY(run(context, &elapsed_ns));
		vec_push(&seconds, to_seconds(MAX(elapsed_ns, 1)));
	}

	struct summary time = bench_keep(bench, "seconds", &seconds);

	bench_simple(bench, "%.3f\n", time.mean);
	bench_text(bench, " %14s: %.3f [sec]", "Total time", time.mean);
	if (seconds.count > 1)
		bench_text(bench, "  ( +- %.2f%%, %zu runs )", time.error_percent, seconds.count);
	bench_text(bench, "\n");
	if (operations) {
		double rate = (double)operations / time.mean;

		bench_text(bench, "\n %14f usecs/op\n %14.0f ops/sec\n", 1e6 / rate, rate);
		json_set_u64(bench->result, "operations", operations);
		json_set_double(bench->result, "ops_per_second", rate);
	}
	return NULL;
}
