/* A record other than a sample as text, in Linux perf's layout, for `script` and `report -D`. */
#pragma once

#include "util/base/output.h"
#include "util/data/record.h"

/*
 * Writes what follows "PERF_RECORD_" and the type's name, without a newline, as in
 * ": bash:12/12". Writes nothing for a type whose fields the reader does not decode.
 */
void record_print_fields(struct output *out, const struct record *record);
