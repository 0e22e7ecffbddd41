/* Events as text: an attr under the kernel's names for its fields and bits, and a group. */
#pragma once

#include "util/base/output.h"
#include "util/data/recording.h"

/* Writes NAME, `equals` and VALUE for each field that is not 0, with commas between them. */
void attr_print(struct output *out, const struct perf_event_attr *attr, const char *equals);
/* Writes a leader's group as NAME{A,B}. */
void group_print(struct output *out, const struct recording *recording,
		 const struct recorded_event *leader);
