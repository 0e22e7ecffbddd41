/* Every record in the file's order, as bytes and as fields: `report -D`. */
#pragma once

#include "util/base/output.h"
#include "util/data/reader.h"

/* The reader must have been opened `as_stored`. Ends with the counts of stats_print. */
MUST_CHECK struct error *dump_print(struct output *out, struct reader *reader);
