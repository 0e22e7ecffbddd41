/* Setters for the options that choose events, which the commands that sample and count share. */
#pragma once

#include "util/base/options.h"
#include "util/event/event.h"

/* -e and --filter, for an event_list. */
option_setter option_set_events, option_set_filter;
/* -G, for a string_list. An empty name leaves an event without a cgroup. */
option_setter option_set_cgroups;
/* -i, for the enum choice of --inherit. */
option_setter option_set_no_inherit;
/* A u64 of nanoseconds, from a duration whose unit is milliseconds unless it says otherwise. */
option_setter option_set_milliseconds;

/* One name goes to all events, and several go to the events in order. The events borrow them. */
MUST_CHECK struct error *event_list_assign_cgroups(struct event_list *events,
						   const string_list *cgroups);
