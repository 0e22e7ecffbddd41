/* The objects of a recording with their build-ids, one to a line. */
#pragma once

#include "util/base/output.h"
#include "util/task/session.h"

/* Reads as much of a newly opened session as it needs. */
MUST_CHECK struct error *build_ids_print(struct output *out, struct session *session,
					 bool only_hits);
