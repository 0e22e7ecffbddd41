/* The syntax of -e, on the PMUs and tracepoints of the scratch folder. */
#include "tests/fuzz/fuzz.h"
#include "util/event/event_name.h"
#include "util/event/event_parse.h"
#include "util/event/pfm.h"

static const struct {
	const char *cpuid;
	const char *sysfs;
} machines[] = {
	{ "GenuineIntel-6-1A", "intel" },
	{ "GenuineIntel-6-97", "hybrid" },
	{ "AuthenticAMD-25-1", "intel" },
	{ "GenuineIntel-6-8", "none" },
};

static struct pfm *pfm;

void fuzz_one(u8 choice, struct cursor input)
{
	AUTO_FREE char *text = xstrndup((const char *)input.at, cursor_left(&input));
	CLEANUP(event_list_deinit) struct event_list events = {};

	/* Loading libpfm4 and probing all its PMUs would take most of the time. */
	if (!pfm) {
		setenv("LIBPFM_FORCE_PMU", "ix86arch", true);
		fuzz_require(pfm_open(&pfm));
	}
	setenv("PERF_CPUID", machines[choice % ARRAY_SIZE(machines)].cpuid, true);
	setenv("SYSFS_PATH", machines[choice % ARRAY_SIZE(machines)].sysfs, true);

	struct error *error = event_list_parse(&events, text);

	for (size_t i = 0; !error && i < events.count; i++) {
		const struct event *event = &events.items[i];

		if (!event->name || event->group_position > i ||
		    event->group_size > events.count - i)
			abort();
		free(event_attr_name(&event->attr));
	}
	error_free(error);
}
