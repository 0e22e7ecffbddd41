#include "util/stat/arrange.h"

#include "util/event/event_options.h"
#include "util/event/event_parse.h"
#include "util/event/pmu.h"

#define CORE_PREFIX "cpu_"

static struct error *find_core(struct arena *arena, const char *type, const char **name)
{
	CLEANUP(pmus_deinit) struct pmus pmus = { .arena = arena };
	const char *prefixed = arena_printf(arena, CORE_PREFIX "%s", type);
	const char *kinds = "";

	pmus_load(&pmus);
	if (pmus.core_count < 2)
		return error_usage("--cputype needs a CPU with several kinds of core");
	vec_for_each(pmu, &pmus.all) {
		if (!pmu->is_core)
			continue;
		*name = pmu->name;
		if (!strcasecmp(pmu->name, type) || !strcasecmp(pmu->name, prefixed))
			return NULL;
		kinds = arena_printf(arena, "%s%s%s", kinds, *kinds ? " or " : "", pmu->name);
	}
	return error_usage("--cputype: '%s' is not %s", type, kinds);
}

/* An event that names its kind of core stays. */
static bool is_for_other_core(const struct event *leader, const char *core)
{
	for (const struct event *event = leader; event < leader + leader->group_size; event++)
		if (event->shared_name && event->is_per_core && strcmp(event->pmu, core) != 0)
			return true;
	return false;
}

static struct error *keep_cputype(struct event_list *events, const char *type)
{
	const char *core = "";
	size_t kept = 0;

	TRY(find_core(&events->arena, type, &core));
	for (size_t i = 0, size; i < events->count; i += size) {
		size = events->items[i].group_size;
		if (is_for_other_core(&events->items[i], core))
			continue;
		memmove(events->items + kept, events->items + i, size * sizeof(struct event));
		kept += size;
	}
	events->count = kept;
	return NULL;
}

static struct error *make_one_group(struct event_list *events)
{
	const char *pmu = NULL;

	for (size_t i = 0; i < events->count; i++) {
		struct event *event = &events->items[i];

		if (event->cpus.count && pmu && strcmp(pmu, event->pmu) != 0)
			return error_usage("-g cannot put events of %s and of %s in one group", pmu,
					   event->pmu);
		pmu = event->cpus.count ? event->pmu : pmu;
		event->group_position = (u32)i;
		event->group_size = i ? 0 : (u32)events->count;
	}
	return NULL;
}

/* As if the events had been given again for each cgroup, with a -G for every one. */
static struct error *repeat_for_cgroups(struct stat_options *options)
{
	CLEANUP(string_list_deinit) string_list names = {};
	struct event_list *events = &options->events;
	size_t count = events->count;

	vec_for_each(pattern, &options->cgroup_patterns)
		TRY(cgroup_find(*pattern, &names));
	vec_reserve(events, count * names.count);
	events->count = count * names.count;
	for (size_t i = 0; i < events->count; i++) {
		events->items[i] = events->items[i % count];
		vec_push(&options->cgroups, xstrdup(names.items[i / count]));
	}
	return NULL;
}

static bool wants_merging(const struct stat_options *options, const struct event *event)
{
	return event->shared_name && !options->no_merge &&
	       (!event->is_per_core || options->hybrid_merge);
}

static void plan_merging(struct stat_options *options)
{
	struct event *events = options->events.items;

	for (u32 i = 0; i < options->events.count; i++) {
		struct event *event = &events[i];
		u32 first = wants_merging(options, event) ? 0 : i;

		while (events[first].shared_name != event->shared_name ||
		       strcmp(events[first].cgroup ?: "", event->cgroup ?: "") != 0)
			first++;
		vec_push(&options->merged_into, first);
		if (wants_merging(options, event) && !event->is_renamed) {
			event->name = event->shared_name;
			event_name_add_modifiers(event, &options->events.arena,
						 TAKE(event->modifiers) ?: "");
		}
	}
}

struct error *stat_arrange_events(struct stat_options *options)
{
	if (options->cputype)
		TRY(keep_cputype(&options->events, options->cputype));
	if (options->one_group)
		TRY(make_one_group(&options->events));
	if (options->cgroup_patterns.count)
		TRY(repeat_for_cgroups(options));
	TRY(event_list_assign_cgroups(&options->events, &options->cgroups));
	plan_merging(options);
	return NULL;
}
