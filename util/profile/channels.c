#include "util/profile/channels.h"

#include <inttypes.h>

#include "util/base/text.h"

#define CORE_PMU_PREFIX "cpu_"

/* "cycles:p" for "cpu_atom/cycles:p/" or "cpu_atom/cycles/p", and NULL for other PMUs' events. */
static const char *name_without_core(struct arena *arena, const char *name)
{
	const char *open = strchr(name, '/');
	const char *close = strrchr(name, '/');

	if (!starts_with(name, CORE_PMU_PREFIX) || open == close)
		return NULL;
	return arena_printf(arena, "%.*s%s%s", (int)(close - open - 1), open + 1,
			    close[1] && close[1] != ':' ? ":" : "", close + 1);
}

/* Whether one of a channel's events is already on the PMU that `name` starts with. */
static bool has_pmu(const struct channels *channels, const struct recording *recording, u32 channel,
		    const char *name)
{
	for (size_t i = 0; i < channels->of_event.count; i++)
		if (channels->of_event.items[i] == channel &&
		    !strncmp(recording->events.items[i]->name, name, strcspn(name, "/") + 1))
			return true;
	return false;
}

/* The channel of the same event on another kind of core, or NO_ID. */
static u32 merge_hybrid(struct channels *channels, const struct recording *recording,
			const struct recorded_event *event)
{
	const char *name =
		channels->split_hybrid ? NULL : name_without_core(&channels->arena, event->name);

	for (u32 id = 0; name && id < channels->all.count; id++) {
		struct channel *channel = &channels->all.items[id];
		struct arena scratch = {};
		const char *other = name_without_core(&scratch, channel->event->name);
		bool same = other && !strcmp(other, name);

		arena_deinit(&scratch);
		if (same && !has_pmu(channels, recording, id, event->name)) {
			channel->name = name;
			return id;
		}
	}
	return NO_ID;
}

void channels_update(struct channels *channels, const struct recording *recording)
{
	while (channels->of_event.count < recording->events.count) {
		const struct recorded_event *event =
			recording->events.items[channels->of_event.count];
		u32 id = channels->is_wall && channels->all.count
				 ? 0
				 : merge_hybrid(channels, recording, event);

		if (id == NO_ID) {
			id = (u32)channels->all.count;
			vec_push(&channels->all,
				 { .name = channels->is_wall ? WALL_CHANNEL : event->name,
				   .event = event });
		}
		vec_push(&channels->of_event, id);
	}
}

void channels_deinit(struct channels *channels)
{
	vec_deinit(&channels->all);
	vec_deinit(&channels->of_event);
	arena_deinit(&channels->arena);
}

/* Without the p and P of "cycles:ppp" or "cycles:uP". */
static size_t length_without_precision(const char *name)
{
	const char *colon = strrchr(name, ':');
	size_t length = strlen(name);

	if (!colon || colon[1 + strspn(colon + 1, "ukhpP")])
		return length;
	while (strchr("pP", name[length - 1]))
		length--;
	return length - (name[length - 1] == ':');
}

bool channel_names_match(const char *a, const char *b)
{
	size_t length = length_without_precision(a);

	return length == length_without_precision(b) && !memcmp(a, b, length);
}

bool channel_is_cpu_clock(const struct channel *channel)
{
	const struct perf_event_attr *attr = &channel->event->attr;

	return attr_is_cpu_clock(attr) && strcmp(channel->name, WALL_CHANNEL) != 0;
}

bool channel_counts_time(const struct channel *channel)
{
	return channel_is_cpu_clock(channel) || starts_with(channel->name, BLOCKED_EVENT) ||
	       !strcmp(channel->name, WAKER_EVENT) || !strcmp(channel->name, WALL_CHANNEL);
}

char *describe_idle(u64 threads, u64 idle_ns)
{
	return threads ? xasprintf("%" PRIu64 " idle thread%s (%.2f s) left out; --idle shows all",
				   threads, threads > 1 ? "s" : "", (double)idle_ns / NSEC_PER_SEC)
		       : xstrdup("");
}
