#include "util/view/sched/latency.h"

#include <inttypes.h>

#include "util/base/log.h"
#include "util/view/sched/text.h"

#define TASK_WIDTH 22
#define BAR_WIDTH 40

static const char heading[] =
	"  Task                  |   Runtime ms  | Switches | Avg delay ms    | Max delay ms    |"
	" Max delay start           | Max delay end             | p50 delay ms    |"
	" p99 delay ms    | Total delay ms        |\n";

static void print_rule(struct output *out)
{
	output_char(out, ' ');
	output_repeat(out, '-', (long)strlen(heading) - 2);
	output_char(out, '\n');
}

static void print_delay(struct output *out, const char *label, u64 delay_ns, int width)
{
	output_str(out, label);
	output_ms(out, delay_ns, width);
	output_str(out, " ms");
}

static void print_row_start(struct output *out, const char *label, u64 runtime_ns, u64 count)
{
	output_str(out, "  ");
	output_padded(out, label, -TASK_WIDTH);
	print_delay(out, "|", runtime_ns, 11);
	output_str(out, " |");
	output_u64(out, count, 9);
	output_str(out, " |");
}

static void print_row(struct output *out, const struct latency_row *row)
{
	const struct delays *delays = &row->delays;
	AUTO_FREE char *label = row->thread_count > 1
					? xasprintf("%s:(%u)", row->task->comm, row->thread_count)
					: xasprintf("%s:%d", row->task->comm, row->task->tid);

	print_row_start(out, label, row->runtime_ns, delays->count);
	print_delay(out, " avg:", delays_average(delays), 8);
	print_delay(out, " | max:", delays->max_ns, 8);
	output_str(out, " | max start:");
	output_seconds(out, delays->max_end_ns - delays->max_ns, 13);
	output_str(out, " s | max end:");
	output_seconds(out, delays->max_end_ns, 15);
	print_delay(out, " s | p50:", row->p50_ns, 8);
	print_delay(out, " | p99:", row->p99_ns, 8);
	print_delay(out, " | total:", delays->total_ns, 12);
	output_char(out, '\n');
}

static void print_table(struct output *out, const latency_rows *rows)
{
	u64 runtime_ns = 0;
	u64 count = 0;

	output_char(out, '\n');
	print_rule(out);
	output_str(out, heading);
	print_rule(out);
	vec_for_each(row, rows) {
		print_row(out, row);
		runtime_ns += row->runtime_ns;
		count += row->delays.count;
	}
	print_rule(out);
	print_row_start(out, "TOTAL:", runtime_ns, count);
	output_str(out, "\n ---------------------------------------------------\n\n");
}

static void print_histogram(struct output *out, const latency_rows *rows)
{
	u64 counts[DELAY_RANGES] = {};
	u64 total = 0;
	u64 largest = 0;
	size_t first = DELAY_RANGES;
	size_t end = 0;

	vec_for_each(row, rows)
		delays_histogram(&row->delays, counts);
	for (size_t range = 0; range < DELAY_RANGES; range++) {
		total += counts[range];
		largest = MAX(largest, counts[range]);
		first = counts[range] ? MIN(first, range) : first;
		end = counts[range] ? range + 1 : end;
	}
	output_str(out, "            Delay ms       |    Count |   Share |\n");
	for (size_t range = first; range < end; range++) {
		output_ms(out, delay_range_start_ns(range), 12);
		output_str(out, " - ");
		if (range + 1 < DELAY_RANGES)
			output_ms(out, delay_range_start_ns(range + 1), 11);
		else
			output_padded(out, "more", 11);
		output_printf(out, " |%9" PRIu64 " |%7.2f%% | ", counts[range],
			      100.0 * (double)counts[range] / (double)total);
		output_repeat(out, '#',
			      (long)((counts[range] * BAR_WIDTH + largest - 1) / largest));
		output_char(out, '\n');
	}
	output_char(out, '\n');
}

json_object *latency_row_json(const struct latency_row *row, bool by_thread)
{
	const struct delays *delays = &row->delays;
	json_object *entry = xcheck(json_object_new_object());

	json_set_string(entry, "comm", row->task->comm);
	if (by_thread) {
		json_set(entry, "pid", json_object_new_int(task_pid(row->task)));
		json_set(entry, "tid", json_object_new_int(row->task->tid));
	} else {
		json_set_u64(entry, "threads", row->thread_count);
	}
	json_set_u64(entry, "runtime_ns", row->runtime_ns);
	json_set_u64(entry, "count", delays->count);
	json_set_u64(entry, "total_delay_ns", delays->total_ns);
	json_set_u64(entry, "avg_delay_ns", delays_average(delays));
	json_set_u64(entry, "max_delay_ns", delays->max_ns);
	json_set_u64(entry, "max_delay_start_ns", delays->max_end_ns - delays->max_ns);
	json_set_u64(entry, "max_delay_end_ns", delays->max_end_ns);
	json_set_u64(entry, "p50_delay_ns", row->p50_ns);
	json_set_u64(entry, "p99_delay_ns", row->p99_ns);
	json_set_u64(entry, "wakeup_count", delays->count - row->preempted_count);
	json_set_u64(entry, "wakeup_delay_ns", delays->total_ns - row->preempted_delay_ns);
	json_set_u64(entry, "preemption_count", row->preempted_count);
	json_set_u64(entry, "preemption_delay_ns", row->preempted_delay_ns);
	return entry;
}

static json_object *histogram_json(const struct delays *delays)
{
	json_object *ranges = xcheck(json_object_new_array());
	u64 counts[DELAY_RANGES] = {};

	delays_histogram(delays, counts);
	for (size_t range = 0; range < DELAY_RANGES; range++) {
		if (!counts[range])
			continue;

		json_object *entry = json_append(ranges, json_object_new_object());

		json_set_u64(entry, "from_ns", delay_range_start_ns(range));
		if (range + 1 < DELAY_RANGES)
			json_set_u64(entry, "below_ns", delay_range_start_ns(range + 1));
		json_set_u64(entry, "count", counts[range]);
	}
	return ranges;
}

static void print_json(struct output *out, const latency_rows *rows, u64 gaps,
		       const struct latency_options *options)
{
	json_object *document = xcheck(json_object_new_object());
	json_object *tasks = json_set(document, "tasks", json_object_new_array());

	vec_for_each(row, rows) {
		json_object *entry = json_append(tasks, latency_row_json(row, options->by_thread));

		if (options->histogram)
			json_set(entry, "histogram", histogram_json(&row->delays));
	}
	json_set_u64(document, "gaps", gaps);
	json_print(out, document);
}

struct error *latency_print(struct output *out, struct sched *sched,
			    const struct latency_options *options)
{
	const struct sched_step *step;

	do
		TRY(sched_next(sched, &step));
	while (step);

	CLEANUP(latency_rows_destroy)
	latency_rows rows = latency_rows_create(sched, options->by_thread, &options->keys);

	if (!rows.count)
		log_warning("no task ran or waited among the chosen tasks, CPUs and times");
	if (options->json) {
		print_json(out, &rows, sched->gaps, options);
		return NULL;
	}
	print_table(out, &rows);
	if (options->histogram)
		print_histogram(out, &rows);
	return NULL;
}
