/*
 * For --off-cpu, the thread that looks at blocked threads and leaves notes on them: at those that
 * were blocked before we came, and, where switches cannot be sampled or come too fast, once at each
 * wait. It learns of waits by reading ahead in the rings. While threads keep blocking it looks at
 * every tick; otherwise it sleeps until a bell, a second source of switch records, wakes it.
 */
#pragma once

#include "util/capture/capture.h"

struct watcher;

MUST_CHECK struct error *watcher_start(const struct capture *capture, struct watcher **watcher);
/* The rings may be drained only between these two calls. The second adds the notes. */
void watcher_begin_drain(struct watcher *watcher);
void watcher_end_drain(struct watcher *watcher, struct output *records);
/* Ends the waits that are still open, in the next drain. */
void watcher_stop(struct watcher *watcher);
/* After watcher_stop. */
void watcher_destroy(struct watcher *watcher);
