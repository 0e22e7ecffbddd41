#include "util/stat/places.h"

#include <glob.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/event/counters.h"

/* Virtual machines and older kernels leave some of these out, or say -1. */
static long topology_id(u32 cpu, const char *file)
{
	AUTO_FREE char *text =
		file_read_value("/sys/devices/system/cpu/cpu%u/topology/%s", cpu, file);
	long id = text ? strtol(text, NULL, 10) : 0;

	return MAX(id, 0);
}

/* A kernel without NUMA has no such link, and one node. */
static const char *node_name(struct arena *arena, u32 cpu)
{
	CLEANUP(globfree) glob_t links = {};
	const char *start = arena_printf(arena, "/sys/devices/system/cpu/cpu%u/node", cpu);

	if (glob(arena_printf(arena, "%s[0-9]*", start), 0, NULL, &links))
		return "N0";
	return arena_printf(arena, "N%s", links.gl_pathv[0] + strlen(start));
}

static const char *cpu_place_name(struct arena *arena, enum stat_split split, u32 cpu)
{
	if (split == SPLIT_NONE)
		return "";
	if (split == SPLIT_CPU)
		return arena_printf(arena, "%u", cpu);
	if (split == SPLIT_NODE)
		return node_name(arena, cpu);

	const char *name = arena_printf(arena, "S%ld", topology_id(cpu, "physical_package_id"));

	if (split != SPLIT_SOCKET)
		name = arena_printf(arena, "%s-D%ld", name, topology_id(cpu, "die_id"));
	if (split == SPLIT_CORE)
		name = arena_printf(arena, "%s-C%ld", name, topology_id(cpu, "core_id"));
	return name;
}

static int compare_labels(const void *a, const void *b)
{
	return strverscmp(((const struct place_label *)a)->name,
			  ((const struct place_label *)b)->name);
}

static void add_cpus(struct places *places, enum stat_split split, const number_set *cpus)
{
	struct named_cpu {
		struct place_label label;
		u32 cpu;
	};
	AUTO_VEC VEC(struct named_cpu) named = {};

	vec_for_each(cpu, cpus)
		vec_push(&named, { { cpu_place_name(&places->arena, split, *cpu), 0 }, *cpu });
	vec_sort(&named, compare_labels);
	vec_for_each(next, &named) {
		if (!places->labels.count || compare_labels(vec_last(&places->labels), next))
			vec_push(&places->labels, next->label);
		vec_last(&places->labels)->cpu_count++;
		vec_push(&places->sites, { ALL_TASKS, next->cpu, (u32)places->labels.count - 1 });
	}
}

static const char *thread_place_name(struct arena *arena, u32 tid)
{
	AUTO_FREE char *comm = file_read_value("/proc/%u/comm", tid);

	return arena_printf(arena, "%s-%u", text_escape(arena, comm ?: ""), tid);
}

static void add_threads(struct places *places, const struct stat_options *options)
{
	AUTO_VEC number_set pids = {};
	AUTO_VEC number_set tids = {};

	if (target_is_cpu_wide(&options->target))
		proc_list_processes(&pids);
	vec_for_each(pid, &pids)
		proc_list_threads(*pid, &tids);
	target_list_threads(&options->target, &tids);
	if (stat_counts_command(options))
		number_set_add(&tids, 0);
	if (!options->split)
		vec_push(&places->labels, { "", 0 });
	vec_for_each(tid, &tids) {
		if (options->split)
			vec_push(&places->labels, { thread_place_name(&places->arena, *tid), 0 });
		vec_push(&places->sites, { (s32)*tid, ANY_CPU, (u32)places->labels.count - 1 });
	}
}

struct error *places_find(struct places *places, const struct stat_options *options)
{
	const struct target *target = &options->target;
	AUTO_VEC number_set online = {};

	if (target_is_cpu_wide(target))
		TRY(cpus_online(&online));
	TRY(target_check(target, &online));
	if (target_is_cpu_wide(target) && options->split != SPLIT_THREAD)
		add_cpus(places, options->split, target->cpus.count ? &target->cpus : &online);
	else
		add_threads(places, options);
	return NULL;
}

void places_deinit(struct places *places)
{
	vec_deinit(&places->labels);
	vec_deinit(&places->sites);
	arena_deinit(&places->arena);
}
