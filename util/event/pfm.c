#include "util/event/pfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib.h>

#define LIBRARY "libpfm.so.4"
#define CALL(pfm, function, ...) ((typeof(&(function)))xcheck(dlsym(pfm, #function)))(__VA_ARGS__)

/* pfm_perf_encode_arg_t, whose header has its own, clashing, struct perf_event_attr. */
struct perf_encoding {
	struct perf_event_attr *attr;
	char **full_name;
	size_t size;
	int index;
	int cpu;
	int flags;
	int padding;
};

/* A struct pfm is the library's handle. */
struct error *pfm_open(struct pfm **pfm)
{
	*pfm = dlopen(LIBRARY, RTLD_LAZY);
	if (!*pfm)
		return error_new("cannot load libpfm4: %s", dlerror());
	/* Should this fail, every later call does. */
	CALL(*pfm, pfm_initialize);
	return NULL;
}

void pfm_close(struct pfm **pfm)
{
	if (!*pfm)
		return;
	CALL(*pfm, pfm_terminate);
	dlclose(TAKE(*pfm));
}

/* It also has PMUs of its own for the kernel's generic events and for raw codes. */
static bool read_hardware_pmu(struct pfm *pfm, pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return !CALL(pfm, pfm_get_pmu_info, id, pmu) && pmu->type != PFM_PMU_TYPE_OS_GENERIC;
}

static bool read_event(struct pfm *pfm, int index, pfm_event_info_t *event)
{
	*event = (pfm_event_info_t){ .size = sizeof(*event) };
	return !CALL(pfm, pfm_get_event_info, index, PFM_OS_NONE, event);
}

struct error *pfm_encode(struct pfm *pfm, const char *name, struct perf_event_attr *attr,
			 bool *known)
{
	struct perf_event_attr encoded = { .size = sizeof(encoded) };
	struct perf_encoding encoding = { .attr = &encoded, .size = sizeof(encoding) };
	pfm_event_info_t event;
	pfm_pmu_info_t pmu;
	int status = CALL(pfm, pfm_get_os_event_encoding, name, PFM_PLM0 | PFM_PLM3,
			  PFM_OS_PERF_EVENT, &encoding);

	*known = status ? status != PFM_ERR_NOTFOUND && status != PFM_ERR_NOINIT &&
				  status != PFM_ERR_INVAL
			: read_event(pfm, encoding.index, &event) &&
				  read_hardware_pmu(pfm, event.pmu, &pmu);
	if (!*known)
		return NULL;
	if (status)
		return error_usage("libpfm4 cannot encode '%s': %s", name,
				   CALL(pfm, pfm_strerror, status));
	attr->type = encoded.type;
	attr->config = encoded.config;
	attr->config1 = encoded.config1;
	attr->config2 = encoded.config2;
	attr->exclude_user = encoded.exclude_user;
	attr->exclude_kernel = encoded.exclude_kernel;
	return NULL;
}

static void list_event(struct pfm *pfm, const pfm_event_info_t *event, const char *pmu,
		       struct arena *arena, pfm_event_list *events)
{
	size_t before = events->count;

	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (!CALL(pfm, pfm_get_event_attr_info, event->idx, i, PFM_OS_NONE, &mask) &&
		    mask.type == PFM_ATTR_UMASK)
			vec_push(events, { arena_printf(arena, "%s:%s", event->name, mask.name),
					   pmu, arena_strdup(arena, mask.desc) });
	}
	if (events->count == before)
		vec_push(events, { arena_strdup(arena, event->name), pmu,
				   arena_strdup(arena, event->desc) });
}

void pfm_list(struct pfm *pfm, struct arena *arena, pfm_event_list *events)
{
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_event_info_t event;
		pfm_pmu_info_t pmu;

		if (!read_hardware_pmu(pfm, id, &pmu) || !pmu.is_present)
			continue;

		const char *name = arena_strdup(arena, pmu.name);

		for (int i = pmu.first_event; i >= 0 && read_event(pfm, i, &event);
		     i = CALL(pfm, pfm_get_event_next, i))
			list_event(pfm, &event, name, arena, events);
	}
}
