/*
 * Why the kernel refused an event. One errno stands for many causes, so this looks at the machine
 * to find which it was, and names the smallest change that would let the event through.
 */
#pragma once

#include "util/base/error.h"
#include "util/event/event.h"

/* `tid` is -1 for an event on a whole CPU. */
NEW_ERROR struct error *refusal_explain(const struct event *event, s32 tid, int errnum);

/* A number in /proc/sys/kernel, or `fallback` where it cannot be read. */
long kernel_setting(const char *name, long fallback);
