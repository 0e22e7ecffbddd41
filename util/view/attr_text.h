/* A perf_event_attr as text, under the kernel's names for its fields and bits. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/output.h"

/* Writes NAME, `equals` and VALUE for each field that is not 0, with commas between them. */
void attr_print(struct output *out, const struct perf_event_attr *attr, const char *equals);
