/* The output of perf diff. */
#pragma once

#include "util/profile/changes.h"

/* Rows within the noise are shown only if they have `min_percent` of one side. */
void diff_print_text(struct output *out, const changes_list *list, double min_percent);
void diff_print_json(struct output *out, const changes_list *list);
