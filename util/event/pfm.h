/*
 * Model-specific event names, from libpfm4. Its tables hold some 40,000 pointers, and relocating
 * them would cost every command more than the rest of its start, so it is loaded on demand.
 */
#pragma once

#include <linux/perf_event.h>

#include "util/base/arena.h"
#include "util/base/error.h"
#include "util/base/vec.h"

struct pfm;

struct pfm_event {
	/* "EVENT", or "EVENT:UMASK". */
	const char *name;
	const char *pmu;
	const char *description;
};

typedef VEC(struct pfm_event) pfm_event_list;

MUST_CHECK struct error *pfm_open(struct pfm **pfm);
void pfm_close(struct pfm **pfm);

/*
 * Sets the type, the configs and any levels that the name chooses. *known tells an unknown event,
 * which is no error, from a known one with a wrong unit mask or attribute, which is.
 */
MUST_CHECK struct error *pfm_encode(struct pfm *pfm, const char *name, struct perf_event_attr *attr,
				    bool *known);
/* Appends this CPU's events, with their strings in `arena`. */
void pfm_list(struct pfm *pfm, struct arena *arena, pfm_event_list *events);
