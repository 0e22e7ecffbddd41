/* The line that perf stat prints for each count, and the pieces that a comparison shares. */
#pragma once

#include "util/view/stat/stat.h"

#define STAT_HIDDEN_NOTE "hidden from this user"

void stat_print_lines(struct stat_view *view, const struct stat_table *table);
/* What comes before the counts on a line: the time and the place, in the view's format. */
void stat_start_line(struct stat_view *view, const struct stat_table *table, size_t place);

/* The event's name, safe to print. It lives in `arena`. */
const char *stat_event_name(const struct event *event, enum cell_state state, struct arena *arena);
/* What stands in place of a count that has no value. */
const char *stat_missing_text(enum cell_state state);
/* How many decimals the event's counts have, in its unit. */
int stat_event_decimals(const struct event *event);
/* Explains, under text, the states that have their bit set. */
void stat_print_notes(struct output *out, u32 states);
/* Prints a member of a JSON object, and then `end`. */
void stat_print_json_string(struct output *out, const char *key, const char *text, const char *end);
