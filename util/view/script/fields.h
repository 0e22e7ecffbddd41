/* The fields of `perf script -F`: their names, their defaults, and which ones an event shows. */
#pragma once

#include "util/base/options.h"
#include "util/data/recording.h"

/* In the order in which they are printed. */
enum script_field {
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_MISC,
	FIELD_TIME,
	/* The fields before this one also start the lines of records that are not samples. */
	FIELD_PERIOD,
	FIELD_EVENT,
	FIELD_TRACE,
	FIELD_ADDR,
	FIELD_DATA_SRC,
	FIELD_WEIGHT,
	FIELD_IP,
	FIELD_SYM,
	FIELD_SYMOFF,
	FIELD_DSO,
	FIELD_SRCLINE,
	FIELD_IREGS,
	FIELD_UREGS,
	FIELD_BRSTACK,
	FIELD_BRSTACKSYM,
	FIELD_BRSTACKOFF,
	FIELD_PHYS_ADDR,
	FIELD_DATA_PAGE_SIZE,
	FIELD_CODE_PAGE_SIZE,
	FIELD_COUNT,
};

typedef u32 field_set;

#define FIELD(name) ((field_set)1 << FIELD_##name)

/* The kinds of event that -F tells apart. */
enum event_class {
	CLASS_HARDWARE,
	CLASS_SOFTWARE,
	CLASS_TRACEPOINT,
	CLASS_RAW,
	CLASS_BREAKPOINT,
	CLASS_OTHER,
	CLASS_COUNT,
};

/* What the -F options have asked for. A zeroed one asks for the defaults. */
struct field_requests {
	struct field_request {
		/* The defaults no longer apply. */
		bool replaces;
		field_set added;
		field_set removed;
	} of_class[CLASS_COUNT];
};

/* Applies one -F to a struct field_requests. */
option_setter option_set_fields;
word_source script_field_name;

/* Fails if a field was asked for by name that the event's samples lack. */
MUST_CHECK struct error *script_fields_of_event(const struct field_requests *requests,
						const struct recorded_event *event,
						bool shows_chain, field_set *fields);
