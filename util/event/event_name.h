/* The names of the kernel's generic events, in both directions, from one set of tables. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/error.h"
#include "util/base/text.h"
#include "util/event/event.h"

typedef VEC(struct generic_event) generic_event_list;

/* By enum tool_event. Only their names and descriptions are set. */
extern const struct generic_event tool_events[TOOL_SYSTEM_TIME + 1];

static inline bool attr_is_generic_hardware(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

/*
 * The name to show for an attr that has none stored, with modifiers, as in "cycles:u". A tracepoint
 * gives a placeholder that holds its id. The caller frees it.
 */
char *event_attr_name(const struct perf_event_attr *attr);

/*
 * Sets the type and config of a hardware, software or cache event, named in any letter case.
 * Returns false for any other name.
 */
bool event_name_lookup(const char *name, struct perf_event_attr *attr);
/* Appends the hardware, software and cache events, in that order, with names built in `arena`. */
void generic_events_list(struct arena *arena, generic_event_list *events);
/* Offers every generic name, of which some are built in `arena`. */
void event_name_offer_all(struct nearest *nearest, struct arena *arena);
