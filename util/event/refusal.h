/*
 * Why the kernel refused an event. One errno stands for many causes, so this looks at the machine
 * and the event to find which it was. Causes that lie in the machine alone are in obstacle.h.
 */
#pragma once

#include "util/base/error.h"
#include "util/event/event.h"

/* `tid` is -1 for an event on a whole CPU. */
NEW_ERROR struct error *refusal_explain(const struct event *event, s32 tid, int errnum);
