/*
 * Turns options into attrs. All the events of one capture lay out the start of a sample and the
 * trailer of other records alike, so that origin.h can read either without knowing the event.
 */
#pragma once

#include "util/capture/off_cpu/wait_plan.h"

/*
 * Completes options->events, and adds as the last one the tracker, which reports names and maps.
 * With `on_exec`, the events start when their task calls exec. `waits` is filled in for --off-cpu.
 */
MUST_CHECK struct error *sampling_configure(struct capture_options *options, bool on_exec,
					    struct wait_plan *waits);

/* A helper that sees whole CPUs, whatever the target is. */
static inline bool event_watches_cpus(const struct event *event)
{
	return event->is_helper && event->cpu_wide_only;
}

bool sampling_copies_stacks(const struct capture_options *options);
/*
 * Suits the events that copy stacks to rings of a size. *lowered_hz gets their rate if the default
 * was too high for such rings.
 */
MUST_CHECK struct error *sampling_fit_rings(struct capture_options *options, size_t ring_size,
					    u64 *lowered_hz);
