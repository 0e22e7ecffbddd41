#include "util/sched/latency.h"

#include "util/base/sort.h"
#include "util/base/text.h"

#define DEFINE_KEY(name, value)                        \
	static u64 name(const struct latency_row *row) \
	{                                              \
		return value;                          \
	}

DEFINE_KEY(by_average, delays_average(&row->delays))
DEFINE_KEY(by_max, row->delays.max_ns)
DEFINE_KEY(by_count, row->delays.count)
DEFINE_KEY(by_runtime, row->runtime_ns)
DEFINE_KEY(by_tid, (u32)row->task->tid)
DEFINE_KEY(by_p50, row->p50_ns)
DEFINE_KEY(by_p99, row->p99_ns)
DEFINE_KEY(by_total, row->delays.total_ns)

static const struct {
	const char *name;
	latency_key *key;
} key_names[] = {
	{ "avg", by_average },	   { "max", by_max }, { "switch", by_count }, { "count", by_count },
	{ "runtime", by_runtime }, { "pid", by_tid }, { "p50", by_p50 },      { "p99", by_p99 },
	{ "total", by_total },	   { "tid", by_tid },
};

const char *latency_key_name(size_t index)
{
	return index < ARRAY_SIZE(key_names) ? key_names[index].name : NULL;
}

static struct error *add_key(latency_key_list *keys, const char *name)
{
	struct nearest nearest = { .word = name };

	for (size_t i = 0; i < ARRAY_SIZE(key_names); i++) {
		nearest_offer(&nearest, key_names[i].name);
		if (!strcasecmp(name, key_names[i].name)) {
			vec_push(keys, key_names[i].key);
			return NULL;
		}
	}

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "");

	return error_usage("--sort: unknown key '%s'%s", name,
			   *suggestion ? suggestion : "; see 'perf sched latency -h'");
}

struct error *latency_keys_parse(latency_key_list *keys, const char *names)
{
	CLEANUP(string_list_deinit) string_list list = {};

	string_list_split(&list, names);
	vec_for_each(name, &list)
		TRY(add_key(keys, *name));
	return NULL;
}

static void add_task(struct latency_row *row, const struct task_atoms *task)
{
	row->task = row->task ?: task;
	row->thread_count++;
	row->runtime_ns += task_runtime_ns(task);
	delays_merge(&row->delays, &task->totals.delays);
	row->preempted_count += task->totals.preempted_count;
	row->preempted_delay_ns += task->totals.preempted_delay_ns;
}

static latency_rows sort_rows(const latency_rows *rows, const latency_key_list *keys)
{
	AUTO_FREE struct sort_item *items = xcalloc(rows->count, sizeof(*items));
	latency_rows sorted = {};

	for (size_t i = 0; i < rows->count; i++)
		items[i].value = i;
	for (size_t key = keys->count; key--; sort_by_key(items, rows->count))
		for (size_t i = 0; i < rows->count; i++)
			items[i].key = ~keys->items[key](&rows->items[items[i].value]);
	for (size_t i = 0; i < rows->count; i++)
		vec_push(&sorted, rows->items[items[i].value]);
	return sorted;
}

latency_rows latency_rows_create(const struct sched *sched, bool by_thread,
				 const latency_key_list *keys)
{
	AUTO_VEC latency_rows rows = {};
	INTERN(const char *) comms = {};

	vec_for_each(slot, &sched->tasks.all) {
		const struct task_atoms *task = *slot;

		if (!task_is_idle(task) && (task->totals.delays.count || task_runtime_ns(task)) &&
		    task_is_wanted(task, sched->filter))
			add_task(vec_at_grown(&rows,
					      by_thread ? rows.count : intern(&comms, task->comm)),
				 task);
	}
	intern_deinit(&comms);
	vec_for_each(row, &rows) {
		row->p50_ns = delays_percentile(&row->delays, 50);
		row->p99_ns = delays_percentile(&row->delays, 99);
	}
	return sort_rows(&rows, keys);
}

void latency_rows_destroy(latency_rows *rows)
{
	vec_for_each(row, rows)
		delays_deinit(&row->delays);
	vec_deinit(rows);
}
