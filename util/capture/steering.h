/* Carries out, on the draining thread, what -D and --control ask of a capture. */
#pragma once

#include "util/capture/capture.h"

/* Obeys the commands that wait, and the clock. Notes for waits.h are appended to `notes`. */
void steering_follow(struct capture *capture, struct output *notes);
/* When it next has something to do unasked, by CLOCK_MONOTONIC, or UINT64_MAX. */
u64 steering_due_ns(const struct capture *capture);
/* With --off-cpu, appends a note that has the present time. */
void steering_note(const struct capture *capture, enum note_type type, struct output *notes);
