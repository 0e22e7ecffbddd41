/* The names of the kernel's generic events, in both directions, from one set of tables. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/error.h"
#include "util/base/text.h"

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
/* Offers every generic name. The cache events' names are built in `arena`. */
void event_name_offer_all(struct nearest *nearest, struct arena *arena);
