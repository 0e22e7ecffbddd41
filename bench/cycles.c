#include "bench/cycles.h"

#include "arch/x86/mem_routines.h"
#include "util/event/event_parse.h"

static struct error *open_counters(struct cycles *cycles)
{
	AUTO_VEC number_set anywhere = {};

	number_set_add(&anywhere, ANY_CPU);
	TRY(event_list_parse(&cycles->events, "cycles"));
	counters_init(&cycles->counters, &cycles->events);
	cycles->counters.only_counting = true;
	for (size_t i = 0; i < cycles->events.count; i++) {
		cycles->events.items[i].attr.read_format = COUNT_READ_FORMAT;
		TRY(counters_open_group(&cycles->counters, i, 0, &anywhere));
	}
	if (!cycles->counters.all.count)
		return error_new("this machine has no cycles counter");
	/* Some hypervisors offer one that never moves. */
	return cycles_read(cycles).value ? NULL : error_new("the cycles counter does not count");
}

struct error *cycles_open(struct cycles *cycles)
{
	struct error *error = open_counters(cycles);

	if (!error || !x86_read_tsc())
		return error;
	cycles->why_tsc = xstrndup(error->message, strcspn(error->message, "\n"));
	error_free(error);
	return NULL;
}

void cycles_close(struct cycles *cycles)
{
	counters_deinit(&cycles->counters);
	event_list_deinit(&cycles->events);
	free(cycles->why_tsc);
}

struct count cycles_read(const struct cycles *cycles)
{
	struct count total = {};

	if (cycles->why_tsc)
		return (struct count){ .value = x86_read_tsc() };
	/* A hybrid CPU has a counter for each kind of core, and they share the enabled time. */
	vec_for_each(counter, &cycles->counters.all) {
		struct count count = counter_read(counter);

		total.value += count.value;
		total.running_ns += count.running_ns;
		total.enabled_ns = MAX(total.enabled_ns, count.enabled_ns);
	}
	return total;
}
