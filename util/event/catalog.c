#include "util/event/catalog.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "util/base/log.h"
#include "util/event/counters.h"
#include "util/event/pfm.h"
#include "util/event/raw.h"
#include "util/event/tracefs.h"

#define BIT(kind) (1U << (kind))

static const struct {
	const char *name;
	const char *long_name;
	u32 kinds;
} categories[] = {
	{ "hw", "hardware", BIT(KIND_HARDWARE) },
	{ "sw", "software", BIT(KIND_SOFTWARE) | BIT(KIND_TOOL) },
	{ "cache", "hwcache", BIT(KIND_CACHE) },
	{ "pmu", "pmu", BIT(KIND_PMU) },
	{ "pfm", "libpfm", BIT(KIND_MODEL_SPECIFIC) },
	{ "tracepoint", "tracepoints", BIT(KIND_TRACEPOINT) },
};

struct search {
	struct catalog *catalog;
	const struct catalog_query *query;
	/* The kinds that are wanted whole, and those of them that were asked for by name. */
	u32 kinds;
	u32 named_kinds;
	string_list globs;
	struct pmus pmus;
	struct x86_cpu cpu;
};

static void search_deinit(struct search *search)
{
	string_list_deinit(&search->globs);
	pmus_deinit(&search->pmus);
}

/* A word that is neither a category nor a glob matches any part of a name. */
static void add_word(struct search *search, const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(categories); i++)
		if (!strcasecmp(word, categories[i].name) ||
		    !strcasecmp(word, categories[i].long_name)) {
			search->named_kinds |= categories[i].kinds;
			return;
		}
	vec_push(&search->globs, xasprintf(strpbrk(word, "*?[") ? "%s" : "*%s*", word));
}

static bool may_want(const struct search *search, enum event_kind kind)
{
	return search->kinds & BIT(kind) || search->globs.count;
}

static bool is_on_wanted_pmu(const struct search *search, const struct catalog_entry *entry)
{
	const char *wanted = search->query->pmu;

	if (!wanted)
		return true;
	vec_for_each(pmu, &search->pmus.all)
		if (pmu_is_called(pmu, wanted) &&
		    (entry->pmu ? !strcmp(entry->pmu, pmu->name)
				: pmu->is_core && (entry->kind == KIND_HARDWARE ||
						   entry->kind == KIND_CACHE)))
			return true;
	return entry->pmu && !strcasecmp(entry->pmu, wanted);
}

static bool wants(const struct search *search, const struct catalog_entry *entry)
{
	bool matches = search->kinds & BIT(entry->kind);

	vec_for_each(glob, &search->globs)
		matches = matches || !fnmatch(*glob, entry->name, FNM_CASEFOLD) ||
			  (entry->alias && !fnmatch(*glob, entry->alias, FNM_CASEFOLD));
	return matches && is_on_wanted_pmu(search, entry);
}

static void offer(struct search *search, struct catalog_entry entry)
{
	if (wants(search, &entry))
		vec_push(&search->catalog->entries, entry);
}

static const char *describe_counter(struct search *search, const struct generic_event *event)
{
	struct perf_event_attr each = { .type = event->type,
					.config = event->config,
					.sample_period = 1 };
	int fixed = x86_fixed_counter(&search->cpu, event->config);

	if (event->type == PERF_TYPE_HARDWARE && fixed >= 0)
		return arena_printf(&search->catalog->arena, ", on fixed counter %d", fixed);
	return x86_uses_branch_trace_store(&search->cpu, &each)
		       ? ", from the branch trace store at period 1"
		       : "";
}

static void offer_hardware(struct search *search, const struct generic_event *event,
			   struct catalog_entry entry)
{
	struct arena *arena = &search->catalog->arena;
	struct hw_code code = x86_event_code(&search->cpu, event->type, event->config);
	bool has_code = code.support == HW_SUPPORTED;

	if (!wants(search, &entry))
		return;

	bool opens = kernel_has_event(event->type, event->config);

	if (!opens && !search->query->with_unavailable && !(has_code && search->cpu.is_forced))
		return;
	if (has_code) {
		entry.encoding = arena_printf(arena,
					      code.config1 ? "raw=%#" PRIx64 " config1=%#" PRIx64
							   : "raw=%#" PRIx64,
					      code.config, code.config1);
		entry.notes = arena_printf(arena, "%s: %s%s%s", search->cpu.table->name, code.name,
					   describe_counter(search, event),
					   opens ? "" : "; this machine cannot count it");
	} else if (!opens) {
		entry.encoding = hw_support_text(code.support);
	}
	vec_push(&search->catalog->entries, entry);
}

static void add_generic(struct search *search)
{
	AUTO_VEC generic_event_list events = {};

	generic_events_list(&search->catalog->arena, &events);
	vec_for_each(event, &events) {
		struct catalog_entry entry = { event->name, KIND_SOFTWARE, event->alias,
					       .description = event->description };

		if (event->type == PERF_TYPE_SOFTWARE) {
			offer(search, entry);
		} else {
			entry.kind = event->type == PERF_TYPE_HARDWARE ? KIND_HARDWARE : KIND_CACHE;
			offer_hardware(search, event, entry);
		}
	}
	for (enum tool_event tool = TOOL_DURATION_TIME; tool <= TOOL_SYSTEM_TIME; tool++)
		offer(search,
		      (struct catalog_entry){ tool_events[tool].name, KIND_TOOL,
					      .description = tool_events[tool].description });
}

static void add_aliases(struct search *search, const struct pmu *pmu)
{
	struct arena *arena = &search->catalog->arena;
	CLEANUP(string_list_deinit) string_list names = {};
	struct pmu_alias alias;

	pmu_list_aliases(pmu, &names);
	vec_for_each(name, &names) {
		if (!pmu_find_alias(pmu, *name, arena, &alias))
			continue;

		struct catalog_entry entry = {
			arena_printf(arena, "%s/%s/", pmu->name, alias.name),
			KIND_PMU,
			.pmu = pmu->name,
			.encoding = arena_printf(arena, "%s/%s/", pmu->name, alias.terms),
		};

		/* Only a core's aliases are commonly typed alone. */
		entry.alias = pmu->is_core ? alias.name : NULL;
		if (alias.unit || alias.scale != 1)
			entry.scale_and_unit =
				arena_printf(arena, "%.10g%s", alias.scale, alias.unit ?: "");
		offer(search, entry);
	}
}

static struct error *add_model_specific(struct search *search)
{
	CLEANUP(pfm_close) struct pfm *pfm = NULL;
	AUTO_VEC pfm_event_list events = {};

	TRY(pfm_open(&pfm));
	pfm_list(pfm, &search->catalog->arena, &events);
	vec_for_each(event, &events)
		offer(search,
		      (struct catalog_entry){ event->name, KIND_MODEL_SPECIFIC, .pmu = event->pmu,
					      .description = event->description });
	return NULL;
}

static void add_patterns(struct search *search)
{
	offer(search, (struct catalog_entry){ "rNNN", .kind = KIND_RAW_PATTERN });
	offer(search, (struct catalog_entry){ "cpu/t1=v1[,t2=v2,t3 ...]/modifier",
					      .kind = KIND_RAW_PATTERN });
	offer(search, (struct catalog_entry){ "mem:<addr>[/len][:access]",
					      .kind = KIND_BREAKPOINT_PATTERN });
}

static struct error *add_tracepoints(struct search *search)
{
	CLEANUP(string_list_deinit) string_list names = {};
	AUTO_FREE char *root = NULL;

	TRY(tracefs_find(&root));
	tracefs_list(root, "*", &names);
	vec_for_each(name, &names)
		offer(search, (struct catalog_entry){ arena_strdup(&search->catalog->arena, *name),
						      .kind = KIND_TRACEPOINT });
	return NULL;
}

static int compare_entries(const void *left, const void *right)
{
	const struct catalog_entry *a = left;
	const struct catalog_entry *b = right;

	return COMPARE(a->kind, b->kind) ?: strcmp(a->name, b->name) ?: strcmp(a->pmu ?: "", b->pmu ?: "");
}

struct error *catalog_fill(struct catalog *catalog, const struct catalog_query *query)
{
	CLEANUP(search_deinit)
	struct search search = { catalog, query, .pmus.arena = &catalog->arena };

	TRY(x86_cpu_identify(NULL, &search.cpu));
	for (char **word = query->words; *word; word++)
		add_word(&search, *word);
	search.kinds = *query->words ? search.named_kinds : UINT32_MAX;
	pmus_load(&search.pmus);
	add_generic(&search);
	vec_for_each(pmu, &search.pmus.all)
		add_aliases(&search, pmu);
	if (search.named_kinds & BIT(KIND_MODEL_SPECIFIC) ||
	    (search.pmus.core_count && may_want(&search, KIND_MODEL_SPECIFIC)))
		TRY(add_model_specific(&search));
	if (!*query->words)
		add_patterns(&search);

	struct error *error =
		may_want(&search, KIND_TRACEPOINT) && !query->pmu ? add_tracepoints(&search) : NULL;

	vec_sort(&catalog->entries, compare_entries);
	if (!error || search.named_kinds & BIT(KIND_TRACEPOINT))
		return error;
	log_warning("tracepoints are left out: %s", error->message);
	error_free(error);
	return NULL;
}

void catalog_deinit(struct catalog *catalog)
{
	vec_deinit(&catalog->entries);
	arena_deinit(&catalog->arena);
}
