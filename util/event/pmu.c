#include "util/event/pmu.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>

#include "util/base/file.h"
#include "util/base/text.h"

#define UNCORE_PREFIX "uncore_"

/* A dot also marks the files that describe an alias, such as its scale. */
static int has_no_dot(const struct dirent *entry)
{
	return !strchr(entry->d_name, '.');
}

static void list_folder(const char *parent, const char *folder, string_list *names)
{
	AUTO_FREE char *path = xasprintf("%s/%s", parent, folder);
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(path, &entries, has_no_dot, versionsort);

	for (int i = 0; i < count; i++) {
		vec_push(names, xstrdup(entries[i]->d_name));
		free(entries[i]);
	}
}

static bool read_cpus(struct pmu *pmu, const char *file, struct arena *arena)
{
	AUTO_FREE char *text = file_read_value("%s/%s", pmu->path, file);
	AUTO_VEC number_set cpus = {};

	if (!text)
		return false;
	error_free(parse_cpu_list(text, &cpus));
	pmu->cpus.items = arena_alloc(arena, (cpus.count + 1) * sizeof(u32));
	vec_for_each(cpu, &cpus)
		pmu->cpus.items[pmu->cpus.count++] = *cpu;
	return true;
}

static void add_pmu(struct pmus *pmus, const char *devices, const char *name)
{
	AUTO_FREE char *type = file_read_value("%s/%s/type", devices, name);

	if (!type)
		return;

	struct pmu pmu = { .name = arena_strdup(pmus->arena, name),
			   .path = arena_printf(pmus->arena, "%s/%s", devices, name),
			   .type = (u32)strtoul(type, NULL, 10) };

	if (pmu.type == PERF_TYPE_RAW || pmu.type >= PERF_TYPE_MAX) {
		bool names_its_cores = read_cpus(&pmu, "cpus", pmus->arena);

		/* All the cores of one kind may be offline. */
		if (names_its_cores && !pmu.cpus.count)
			return;
		pmu.is_core = names_its_cores || !strcmp(name, "cpu");
		pmu.cpu_wide_only = !pmu.is_core && read_cpus(&pmu, "cpumask", pmus->arena);
	}
	pmus->core_count += pmu.is_core;
	vec_push(&pmus->all, pmu);
}

static int compare_types(const void *a, const void *b)
{
	return COMPARE(((const struct pmu *)a)->type, ((const struct pmu *)b)->type);
}

void pmus_load(struct pmus *pmus)
{
	if (pmus->is_loaded)
		return;

	AUTO_FREE char *devices =
		xasprintf("%s/bus/event_source/devices", getenv("SYSFS_PATH") ?: "/sys");
	CLEANUP(string_list_deinit) string_list names = {};

	list_folder(devices, "", &names);
	vec_for_each(name, &names)
		add_pmu(pmus, devices, *name);
	vec_sort(&pmus->all, compare_types);
	pmus->is_loaded = true;
}

void pmus_deinit(struct pmus *pmus)
{
	vec_deinit(&pmus->all);
}

bool kernel_has_core_pmu(void)
{
	CLEANUP(arena_deinit) struct arena arena = {};
	CLEANUP(pmus_deinit) struct pmus pmus = { .arena = &arena };

	pmus_load(&pmus);
	return pmus.core_count;
}

static bool is_instance_of(const char *instance, const char *kind)
{
	if (strncasecmp(instance, kind, strlen(kind)) != 0)
		return false;

	const char *rest = instance + strlen(kind);

	return !*rest || (*rest == '_' && !rest[1 + strspn(rest + 1, "0123456789")]);
}

bool pmu_is_called(const struct pmu *pmu, const char *name)
{
	return is_instance_of(pmu->name, name) ||
	       (starts_with(pmu->name, UNCORE_PREFIX) &&
		is_instance_of(pmu->name + strlen(UNCORE_PREFIX), name));
}

void pmu_list_terms(const struct pmu *pmu, string_list *names)
{
	list_folder(pmu->path, "format", names);
}

void pmu_list_aliases(const struct pmu *pmu, string_list *names)
{
	list_folder(pmu->path, "events", names);
}

static const char *find_in_any_case(const string_list *names, const char *wanted)
{
	vec_for_each(name, names)
		if (!strcasecmp(*name, wanted))
			return *name;
	return NULL;
}

/* From text such as "config1:0-7,32-35". */
static bool read_format(const struct pmu *pmu, const char *term, struct pmu_format *format)
{
	AUTO_FREE char *text = file_read_value("%s/format/%s", pmu->path, term);
	const char *colon = text && starts_with(text, "config") ? strchr(text, ':') : NULL;
	AUTO_VEC number_set bits = {};

	if (!colon)
		return false;
	*format = (struct pmu_format){ .word = isdigit((u8)colon[-1]) ? colon[-1] - '0' : 0 };
	error_free(parse_cpu_list(colon + 1, &bits));
	vec_for_each(bit, &bits)
		format->mask |= *bit < 64 ? UINT64_C(1) << *bit : 0;
	return format->mask;
}

bool pmu_find_format(const struct pmu *pmu, const char *term, struct pmu_format *format)
{
	CLEANUP(string_list_deinit) string_list terms = {};

	pmu_list_terms(pmu, &terms);
	term = find_in_any_case(&terms, term);
	return term && read_format(pmu, term, format);
}

bool pmu_find_alias(const struct pmu *pmu, const char *name, struct arena *arena,
		    struct pmu_alias *alias)
{
	CLEANUP(string_list_deinit) string_list names = {};

	pmu_list_aliases(pmu, &names);
	name = find_in_any_case(&names, name);
	if (!name)
		return false;

	AUTO_FREE char *terms = file_read_value("%s/events/%s", pmu->path, name);
	AUTO_FREE char *scale = file_read_value("%s/events/%s.scale", pmu->path, name);
	AUTO_FREE char *unit = file_read_value("%s/events/%s.unit", pmu->path, name);

	if (terms)
		*alias = (struct pmu_alias){ arena_strdup(arena, name), arena_strdup(arena, terms),
					     scale ? strtod(scale, NULL) : 1,
					     unit ? text_escape(arena, unit) : NULL };
	return terms;
}

u64 pmu_config_mask(const struct pmu *pmu)
{
	CLEANUP(string_list_deinit) string_list terms = {};
	struct pmu_format format;
	u64 mask = 0;

	pmu_list_terms(pmu, &terms);
	vec_for_each(term, &terms)
		if (read_format(pmu, *term, &format) && !format.word)
			mask |= format.mask;
	return mask;
}

struct error *pmu_format_store(struct pmu_format format, u64 value, struct perf_event_attr *attr)
{
	__u64 *const words[] = { &attr->config, &attr->config1, &attr->config2 };
	u64 limit = UINT64_MAX >> (64 - __builtin_popcountll(format.mask));

	if (format.word >= ARRAY_SIZE(words))
		return error_usage("this term goes in config%u, which is not supported",
				   format.word);
	if (value > limit)
		return error_usage("the largest value of this term is %#" PRIx64, limit);
	*words[format.word] &= ~format.mask;
	for (u64 left = format.mask; left; left &= left - 1, value >>= 1)
		*words[format.word] |= value & 1 ? left & -left : 0;
	return NULL;
}
