/*
 * Hardware events and the PMUs that count them. A hybrid CPU has a PMU for each kind of core, and
 * an event on one is blind to the others, so an event that names no PMU is opened on each.
 */
#include "util/event/parser.h"
#include "util/event/raw.h"

void event_set_pmu(struct event *event, const struct pmu *pmu)
{
	event->pmu = pmu->name;
	event->is_per_core = pmu->is_core;
	event->cpus = pmu->cpus;
	event->cpu_wide_only = pmu->cpu_wide_only;
	/* The drivers of most other PMUs refuse an attr that excludes anything. */
	event->attr.exclude_guest = pmu->is_core || pmu->type < PERF_TYPE_MAX;
}

static bool is_hardware(const struct event *event)
{
	return attr_is_generic_hardware(&event->attr) || event->attr.type == PERF_TYPE_RAW;
}

/* The core PMU that an event is tied to, or NULL. */
static const struct pmu *core_of(const struct pmus *pmus, const struct event *event)
{
	vec_for_each(pmu, &pmus->all)
		if (pmu->is_core && (event->pmu == pmu->name ||
				     (pmus->core_count == 1 && !event->pmu && is_hardware(event))))
			return pmu;
	return NULL;
}

/* "cycles:u" becomes "cpu_core/cycles/u", and "cycles/freq=9/" "cpu_core/cycles,freq=9/". */
static const char *name_on_core(struct arena *arena, const char *name, const struct pmu *core)
{
	int stem = (int)strcspn(name, ":/");

	return arena_printf(arena, "%s/%.*s%c%s", core->name, stem, name,
			    name[stem] == '/' ? ',' : '/', name + stem + !!name[stem]);
}

static void move_to_core(struct event *event, const struct pmu *core, struct arena *arena)
{
	if (!is_hardware(event) || event->pmu)
		return;
	if (!event->is_renamed)
		event->name = name_on_core(arena, event->name, core);
	if (event->attr.type == PERF_TYPE_RAW)
		event->attr.type = core->type;
	event->pmu = core->name;
	event->is_per_core = true;
	event->cpus = core->cpus;
}

/* A group stays on one PMU, so a member that names a kind of core chooses it for the rest. */
static void add_on_each_core(struct parser *parser, const struct event *group)
{
	const struct pmu *chosen = NULL;
	bool is_open = false;

	for (const struct event *event = group; event < group + group->group_size; event++) {
		chosen = chosen ?: core_of(&parser->pmus, event);
		is_open |= is_hardware(event) && !event->pmu;
	}
	vec_for_each(core, &parser->pmus.all) {
		if (!core->is_core || (chosen && core != chosen))
			continue;
		for (u32 i = 0; i < group->group_size; i++)
			move_to_core(vec_push(parser->events, group[i]), core,
				     &parser->events->arena);
		if (!is_open)
			break;
	}
}

static const char *name_without_modifiers(struct arena *arena, const struct event *event)
{
	size_t length = strlen(event->name) - strlen(event->modifiers ?: "");

	return arena_copy(arena, event->name, length - (length && event->name[length - 1] == ':'));
}

static void split_for_hybrid(struct parser *parser, size_t first)
{
	struct event_list *events = parser->events;
	size_t count = events->count - first;
	AUTO_FREE struct event *asked = xmemdup(events->items + first, count * sizeof(*asked));

	events->count = first;
	for (size_t i = 0; i < count; i++)
		if (is_hardware(&asked[i]) && !asked[i].pmu)
			asked[i].shared_name = name_without_modifiers(&events->arena, &asked[i]);
	for (size_t i = 0; i < count; i += asked[i].group_size)
		add_on_each_core(parser, &asked[i]);
}

static struct error *complete(struct parser *parser, struct event *event)
{
	const struct pmu *core = core_of(&parser->pmus, event);
	struct arena *arena = &parser->events->arena;
	struct x86_cpu cpu;

	if (attr_is_generic_hardware(&event->attr)) {
		if (core && parser->pmus.core_count > 1) {
			event_remember_generic(event, arena);
			event->attr.config |= (u64)core->type << PERF_PMU_TYPE_SHIFT;
		}
		/* Checks PERF_CPUID without running CPUID, which traps in virtual machines. */
		return x86_cpu_identify("", &cpu);
	}
	if (!core && event->attr.type != PERF_TYPE_RAW)
		return NULL;
	TRY(x86_cpu_identify(NULL, &cpu));
	TRY(raw_check(core, &cpu, event->attr.config));
	event->generic = raw_find_generic(&cpu, &event->attr, arena);
	if (event->generic && !strstr(event->name, event->generic->name))
		event->generic_name = event->generic->name;
	return NULL;
}

struct error *place_on_cores(struct parser *parser, size_t first)
{
	struct event_list *events = parser->events;

	for (size_t i = first; i < events->count; i++)
		if (is_hardware(&events->items[i]))
			pmus_load(&parser->pmus);
	if (parser->pmus.core_count > 1)
		split_for_hybrid(parser, first);
	for (size_t i = first; i < events->count; i++)
		TRY(complete(parser, &events->items[i]));
	return NULL;
}
