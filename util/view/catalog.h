/* perf list's three layouts. */
#pragma once

#include "util/base/output.h"
#include "util/event/catalog.h"

struct catalog_style {
	bool descriptions;
	bool notes;
	bool encodings;
};

void catalog_print(struct output *out, const struct catalog *catalog, struct catalog_style style);
/* The keys are Linux perf's. */
void catalog_print_json(struct output *out, const struct catalog *catalog);
/* On one line, for shell completion. */
void catalog_print_names(struct output *out, const struct catalog *catalog);
