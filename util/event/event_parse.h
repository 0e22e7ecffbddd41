/*
 * The syntax of -e:
 *
 *	list  = item {"," item}
 *	item  = event | [NAME] "{" event {"," event} "}" [":" MODIFIERS]
 *	event = name [":" MODIFIERS] | (name | PMU) "/" [term {"," term}] "/" [[":"] MODIFIERS]
 *	name  = GENERIC | "r" HEX | "mem:" ADDRESS ["/" LENGTH] [":" ACCESS]
 *	      | SYSTEM ":" TRACEPOINT | ALIAS | MODEL_SPECIFIC
 *	term  = KEY ["=" VALUE]
 *
 * Names match in any letter case. One name may give several events: a glob of tracepoints, PMUs of
 * one kind, or the cores of a hybrid CPU. An attr gets what the text says of it;
 * how to count or sample is for the command to add.
 */
#pragma once

#include "util/base/error.h"
#include "util/event/event.h"

/* Appends to `events`. An error shows the text and points at the place. */
MUST_CHECK struct error *event_list_parse(struct event_list *events, const char *text);
/* Adds modifier letters to an event's name, but leaves its attr alone. */
void event_name_add_modifiers(struct event *event, struct arena *arena, const char *letters);
