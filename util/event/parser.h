/* What the parts of the event parser share: the place in the text, and what is loaded on demand. */
#pragma once

#include "arch/x86/event_table.h"
#include "util/event/event.h"
#include "util/event/pmu.h"

#define SPACE " \t\r\n"
#define MODIFIER_LETTERS "ukhIGHpPSDe"

struct parser {
	struct event_list *events;
	const char *text;
	const char *at;
	/* NULL until a tracepoint is named. */
	char *tracefs;
	/* NULL until a name is not otherwise known. */
	struct pfm *pfm;
	struct pmus pmus;
};

/* A piece of the text, and a copy of it. */
struct word {
	const char *start;
	char *text;
};

/* Adds the text to an error, with a mark under `length` bytes from `start`. NULL stays NULL. */
MUST_CHECK struct error *parser_point_at(const struct parser *parser, const char *start,
					 size_t length, struct error *error);
MUST_CHECK struct error *parser_blame(const struct parser *parser, struct word word,
				      struct error *error);
MUST_CHECK struct error *parser_expected(const struct parser *parser, const char *what);
/* These pass over space first. */
bool parser_take_char(struct parser *parser, char wanted);
struct word parser_take_until(struct parser *parser, const char *stops);
struct word parser_take_word(struct parser *parser);
/* The pointer lasts until the next event is added. */
struct event *parser_add_event(struct parser *parser, const char *name);

/* event_modifiers.c */

bool are_modifiers(const char *text);
/* Applies the modifiers that come next, if any, to the events from `first` on. */
MUST_CHECK struct error *parse_modifiers(struct parser *parser, size_t first);

/* event_terms.c. The first two start after the opening slash. */

MUST_CHECK struct error *parse_pmu_event(struct parser *parser, struct word pmu_name);
/* For the events from `first` on, which were not named on a PMU. */
MUST_CHECK struct error *parse_event_terms(struct parser *parser, size_t first);
/* Adds an event for each PMU that has an alias of this name. */
MUST_CHECK struct error *add_pmu_aliases(struct parser *parser, struct word name);

/* event_cores.c */

/* Ties an event to a PMU and its CPUs. */
void event_set_pmu(struct event *event, const struct pmu *pmu);
/*
 * Completes the event or group from `first` on. On a hybrid CPU it is repeated for each kind of
 * core. Raw codes are checked and named.
 */
MUST_CHECK struct error *place_on_cores(struct parser *parser, size_t first);
