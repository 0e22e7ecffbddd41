/*
 * Turns options into attrs. All the events of one capture lay out the start of a sample and the
 * trailer of other records alike, so that origin.h can read either without knowing the event.
 */
#pragma once

#include "util/capture/capture_options.h"

/*
 * Completes options->events. *tracker gets the position of the event that reports names and maps:
 * the first, or an added dummy where the first would miss some. With `on_exec`, the events start
 * when their task calls exec.
 */
MUST_CHECK struct error *sampling_configure(struct capture_options *options, bool on_exec,
					    size_t *tracker);
