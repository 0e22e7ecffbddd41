/* `script --per-event-dump`: a file for each event, named RECORDING.EVENT.dump. */
#pragma once

#include "util/base/output.h"
#include "util/data/recording.h"

struct event_file {
	/* NULL until the event has a line. */
	char *path;
	struct output out;
	u64 samples;
};

/* By the event's index. */
typedef VEC(struct event_file) event_files;

/* Creates the file on first use. *file lasts until the next call. */
MUST_CHECK struct error *event_files_find(event_files *files, const struct recording *recording,
					  const struct recorded_event *event,
					  struct event_file **file);
/* Closes and frees them all, and says on `summary` what each holds. */
MUST_CHECK struct error *event_files_finish(event_files *files, struct output *summary);
