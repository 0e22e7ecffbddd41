/* What the lists of locks and of stalls write alike. */
#pragma once

#include "util/view/json.h"
#include "util/view/time_text.h"
#include "util/view/wall/waits.h"

/* The name of the threads whose stack ends at a node. */
const char *node_comm(const struct profile *profile, u32 node);
/* A line for each frame, innermost first. The node may be NO_ID. */
void output_stack(struct output *out, const struct profile *profile, u32 node,
		  const struct report_options *options);
/* As a comment, if there are any. */
void output_idle(struct output *out, u64 threads, u64 idle_ns);

/* A member "stack" of names, innermost first, as by json_member_u64. */
void json_member_stack(struct output *out, const struct profile *profile, u32 node);
