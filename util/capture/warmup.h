/*
 * Loads the symbols and debug information of what has been hit while the workload still runs, so
 * that little is left for the end. Its thread works only while a CPU has nothing else to do.
 */
#pragma once

#include "util/symbol/stored_names.h"

struct warmup;

/* NULL, which the other calls accept, if no thread can be started. */
struct warmup *warmup_start(void);
/* Passes on the hits that are new since the last call. Never waits for their names. */
void warmup_offer(struct warmup *warmup, const struct objects *objects, const struct hits *hits);
/* Returns once the look-up in progress is done. */
void warmup_stop(struct warmup *warmup);
