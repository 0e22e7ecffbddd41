#include "util/task/jit_code.h"

#include "util/base/log.h"

/* As <linux/perf_event.h> describes time_zero. */
static u64 cycles_to_ns(const struct cycle_clock *clock, u64 cycles)
{
	cycles = clock->base + ((cycles - clock->base) & clock->mask);

	u64 whole = cycles >> clock->shift;
	u64 rest = cycles - (whole << clock->shift);

	return clock->zero_ns + whole * clock->mult + (rest * clock->mult >> clock->shift);
}

/* A load's time on the samples' clock. 0 if nothing relates the two, so the last load wins. */
static u64 load_time_ns(const struct jit_code *code, const struct code_loads *loads,
			const struct cycle_clock *cycles, const struct perf_event_attr *attr)
{
	u64 time = loads->all.items[code->next_load].time;

	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return 0;
	if (loads->counts_cycles)
		return cycles->mult && !attr->use_clockid ? cycles_to_ns(cycles, time) : 0;
	if (attr->use_clockid && attr->clockid == CLOCK_MONOTONIC)
		return time;
	/* Any other clock runs at nearly the same rate, and both saw the dump begin. */
	return code->mapped_ns ? time - loads->start_time + code->mapped_ns : 0;
}

static bool apply_load(struct jit_code *code, struct address_space *space,
		       const struct code_load *load)
{
	const struct map *under = address_space_find(space, load->runtime_addr);

	/* Runtimes also list code in their own files, which have names and unwind tables. */
	if (under && under->object->spec.kind == OBJECT_FILE)
		return false;
	if (under && under->object == code->dump && !code->due_ns && !code->warned) {
		code->warned = true;
		log_warning("%s is on another clock, so functions that shared an address all get "
			    "the last one's name; record with -k mono",
			    code->dump->spec.path);
	}
	return address_space_insert(
		space, (struct map){ load->runtime_addr, load->runtime_addr + load->size,
				     load->runtime_addr - load->object_addr, code->dump, false });
}

bool jit_code_advance(struct jit_code *code, struct address_space *space,
		      const struct cycle_clock *cycles, const struct record *sample)
{
	const struct code_loads *loads = object_code_loads(code->dump);
	bool changed = false;

	for (; loads && code->next_load < loads->all.count; code->next_load++) {
		code->due_ns = load_time_ns(code, loads, cycles, &sample->event->attr);
		if (code->due_ns > sample->id.time_ns)
			return changed;
		changed |= apply_load(code, space, &loads->all.items[code->next_load]);
	}
	code->due_ns = UINT64_MAX;
	return changed;
}

bool jit_code_insert_memory(struct address_space *space, struct map map)
{
	AUTO_VEC VEC(struct map) gaps = {};
	bool changed = false;

	for (size_t i = address_space_first_after(space, map.start);
	     i < space->maps.count && space->maps.items[i].start < map.end; i++) {
		const struct map *old = &space->maps.items[i];

		if (!old->object->spec.is_jitdump)
			continue;
		vec_push(&gaps, { map.start, old->start, map.bias, map.object, map.is_data });
		map.start = old->end;
	}
	vec_push(&gaps, map);
	vec_for_each(gap, &gaps)
		changed |= address_space_insert(space, *gap);
	return changed;
}
