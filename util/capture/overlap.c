#include "util/capture/overlap.h"

void overlap_init(struct overlap *overlap, const struct counters *counters, size_t first_late)
{
	*overlap = (struct overlap){ .counters = counters, .first_late = first_late };
	if (first_late < counters->all.count)
		vec_for_each(counter, &counters->all)
			intern(&overlap->ids, counter->id);
}

void overlap_deinit(struct overlap *overlap)
{
	intern_deinit(&overlap->ids);
	intern_deinit(&overlap->tids);
	intern_deinit(&overlap->keys);
	vec_deinit(&overlap->generations);
	vec_deinit(&overlap->chosen);
}

static u32 *generation_of(struct overlap *overlap, u32 tid)
{
	u32 thread = intern(&overlap->tids, tid);

	return vec_at_grown(&overlap->generations, thread);
}

static bool is_surplus(struct overlap *overlap, const struct perf_event_header *record)
{
	const struct counters *counters = overlap->counters;
	struct origin origin = record_origin(record, counters->events->items[0].attr.sample_type);
	u32 position = intern_find(&overlap->ids, origin.id);

	if (position == NO_ID || record->type == PERF_RECORD_LOST)
		return false;

	const struct counter *counter = &counters->all.items[position];
	u32 generation = *generation_of(overlap, origin.tid);
	u32 key = intern(&overlap->keys, { origin.tid, generation, counter->event, counter->cpu });

	if (key == overlap->chosen.count)
		vec_push(&overlap->chosen, position);

	u32 chosen = overlap->chosen.items[key];

	/* Two early counters can both be right: a wakeup goes to the woken thread's counter. */
	return chosen != position && MAX(chosen, position) >= overlap->first_late;
}

void overlap_filter(struct overlap *overlap, struct output *records)
{
	char *kept = records->start;

	if (!overlap->ids.count)
		return;
	for (const char *at = records->start; at < records->at;) {
		const struct perf_event_header *record = (const struct perf_event_header *)at;
		const struct task_fields *task = (const void *)(record + 1);
		size_t size = record->size;

		if (!is_surplus(overlap, record)) {
			if (record->type == PERF_RECORD_FORK)
				++*generation_of(overlap, task->tid);
			kept = (char *)memmove(kept, at, size) + size;
		}
		at += size;
	}
	records->at = kept;
}
