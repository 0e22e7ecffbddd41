#include "util/view/script/fields.h"

#include <strings.h>

#include "util/base/text.h"

static const struct field_spec {
	const char *name;
	/* The samples must have one of these, unless it is 0. */
	u64 sample_type;
	/* What makes `record` store it. */
	const char *record_option;
} field_specs[FIELD_COUNT] = {
	[FIELD_COMM] = { .name = "comm" },
	[FIELD_PID] = { "pid", PERF_SAMPLE_TID, NULL },
	[FIELD_TID] = { "tid", PERF_SAMPLE_TID, NULL },
	[FIELD_CPU] = { "cpu", PERF_SAMPLE_CPU, "--sample-cpu" },
	[FIELD_MISC] = { .name = "misc" },
	[FIELD_TIME] = { "time", PERF_SAMPLE_TIME, NULL },
	[FIELD_PERIOD] = { .name = "period" },
	[FIELD_EVENT] = { .name = "event" },
	[FIELD_TRACE] = { .name = "trace" },
	[FIELD_ADDR] = { "addr", PERF_SAMPLE_ADDR, "-d" },
	[FIELD_DATA_SRC] = { "data_src", PERF_SAMPLE_DATA_SRC, "-d" },
	[FIELD_WEIGHT] = { "weight", PERF_SAMPLE_WEIGHT_TYPE, NULL },
	[FIELD_IP] = { "ip", PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN, NULL },
	[FIELD_SYM] = { .name = "sym" },
	[FIELD_SYMOFF] = { .name = "symoff" },
	[FIELD_DSO] = { .name = "dso" },
	[FIELD_SRCLINE] = { .name = "srcline" },
	[FIELD_IREGS] = { "iregs", PERF_SAMPLE_REGS_INTR, NULL },
	[FIELD_UREGS] = { "uregs", PERF_SAMPLE_REGS_USER, NULL },
	/* llvm-profgen asks for branches of every recording, to learn whether it has any. */
	[FIELD_BRSTACK] = { .name = "brstack" },
	[FIELD_BRSTACKSYM] = { .name = "brstacksym" },
	[FIELD_BRSTACKOFF] = { .name = "brstackoff" },
	[FIELD_PHYS_ADDR] = { "phys_addr", PERF_SAMPLE_PHYS_ADDR, NULL },
	[FIELD_DATA_PAGE_SIZE] = { "data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE, NULL },
	[FIELD_CODE_PAGE_SIZE] = { "code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE, NULL },
};

static const char *const only_in_linux_perf[] = {
	"bpf-output", "brstackinsn", "brstackinsnlen", "callindent", "flags",
	"ins_lat",    "insn",	     "insnlen",	       "ipc",	     "machine_pid",
	"metric",     "srccode",     "synth",	       "tod",	     "vcpu",
};

#define BASIC_FIELDS (FIELD(COMM) | FIELD(TID) | FIELD(CPU) | FIELD(TIME) | FIELD(EVENT))
#define CODE_FIELDS (FIELD(IP) | FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO))
#define COUNTER_FIELDS (BASIC_FIELDS | FIELD(PERIOD) | CODE_FIELDS)
#define MEMORY_FIELDS                                                       \
	(FIELD(ADDR) | FIELD(DATA_SRC) | FIELD(WEIGHT) | FIELD(PHYS_ADDR) | \
	 FIELD(DATA_PAGE_SIZE) | FIELD(CODE_PAGE_SIZE))

static const struct {
	const char *prefix;
	field_set defaults;
} classes[CLASS_COUNT] = {
	[CLASS_HARDWARE] = { "hw", COUNTER_FIELDS },
	[CLASS_SOFTWARE] = { "sw", COUNTER_FIELDS },
	[CLASS_TRACEPOINT] = { "trace", BASIC_FIELDS | FIELD(TRACE) },
	[CLASS_RAW] = { "raw", COUNTER_FIELDS | MEMORY_FIELDS },
	[CLASS_BREAKPOINT] = { "break", COUNTER_FIELDS },
	[CLASS_OTHER] = { NULL, COUNTER_FIELDS },
};

static enum event_class class_of(const struct recorded_event *event)
{
	switch (event->attr.type) {
	case PERF_TYPE_HARDWARE:
		return CLASS_HARDWARE;
	case PERF_TYPE_SOFTWARE:
		return CLASS_SOFTWARE;
	case PERF_TYPE_TRACEPOINT:
		return CLASS_TRACEPOINT;
	case PERF_TYPE_RAW:
		return CLASS_RAW;
	case PERF_TYPE_BREAKPOINT:
		return CLASS_BREAKPOINT;
	default:
		return CLASS_OTHER;
	}
}

static struct error *find_field(const char *name, field_set *field)
{
	struct nearest nearest = { .word = name };

	for (size_t i = 0; i < FIELD_COUNT; i++) {
		*field = (field_set)1 << i;
		if (!strcasecmp(name, field_specs[i].name))
			return NULL;
		nearest_offer(&nearest, field_specs[i].name);
	}
	for (size_t i = 0; i < ARRAY_SIZE(only_in_linux_perf); i++)
		if (!strcasecmp(name, only_in_linux_perf[i]))
			return error_usage("Linux perf's field '%s' is not supported", name);

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "");

	return error_usage("there is no field '%s'%s", name, suggestion);
}

static void request_apply(struct field_request *request, const struct field_request *change)
{
	if (change->replaces) {
		*request = *change;
		return;
	}
	request->added = (request->added & ~change->removed) | change->added;
	request->removed = (request->removed & ~change->added) | change->removed;
}

static struct error *parse_request(const char *text, struct field_request *request)
{
	CLEANUP(string_list_deinit) string_list names = {};

	string_list_split(&names, text);
	request->replaces = !names.count || !strchr("+-", *names.items[0]);
	vec_for_each(name, &names) {
		bool has_sign = strchr("+-", **name);
		struct field_request change = {};

		if (has_sign == request->replaces)
			return error_usage("give every field a + or -, or none");
		TRY(find_field(*name + has_sign, **name == '-' ? &change.removed : &change.added));
		request_apply(request, &change);
	}
	return NULL;
}

const char *script_field_name(size_t index)
{
	return index < ARRAY_SIZE(field_specs) ? field_specs[index].name : NULL;
}

struct error *option_set_fields(void *field, const char *arg)
{
	struct field_requests *requests = field;
	struct field_request change = {};
	AUTO_FREE char *copy = xstrdup(arg);
	char *list = copy;
	const char *prefix = strchr(list, ':') ? text_trim(strsep(&list, ":")) : NULL;
	bool applied = false;

	TRY(parse_request(list, &change));
	if (!prefix && change.replaces && !change.added)
		return error_usage("the list of fields is empty");
	for (size_t i = 0; i < CLASS_COUNT; i++) {
		if (!prefix || (classes[i].prefix && !strcasecmp(prefix, classes[i].prefix))) {
			request_apply(&requests->of_class[i], &change);
			applied = true;
		}
	}
	return applied ? NULL
		       : error_usage(
				 "'%s' is not one of the event types hw, sw, trace, raw and break",
				 prefix);
}

static struct error *lacks_field(const struct recorded_event *event, const struct field_spec *spec)
{
	return error_new("cannot print '%s': the samples of %s do not have it%s%s", spec->name,
			 event->name, spec->record_option ? "; record with " : "",
			 spec->record_option ?: "");
}

struct error *script_fields_of_event(const struct field_requests *requests,
				     const struct recorded_event *event, bool shows_chain,
				     field_set *fields)
{
	enum event_class class = class_of(event);
	const struct field_request *request = &requests->of_class[class];
	field_set defaults = classes[class].defaults | (shows_chain ? CODE_FIELDS : 0);
	bool takes_samples = class != CLASS_SOFTWARE || event->attr.config != PERF_COUNT_SW_DUMMY;

	*fields = ((request->replaces ? 0 : defaults) | request->added) & ~request->removed;
	if (request->added & FIELD(SYMOFF) && !(*fields & FIELD(SYM)))
		return error_usage("the field 'symoff' needs the field 'sym'");
	if (request->added & FIELD(SRCLINE) && !(*fields & FIELD(IP)) && request->replaces)
		return error_usage("the field 'srcline' needs the field 'ip'");
	if (class != CLASS_TRACEPOINT)
		*fields &= ~FIELD(TRACE);
	for (size_t i = 0; i < FIELD_COUNT; i++) {
		const struct field_spec *spec = &field_specs[i];
		field_set field = (field_set)1 << i;

		if (!spec->sample_type || event->attr.sample_type & spec->sample_type)
			continue;
		if (request->added & field && takes_samples)
			return lacks_field(event, spec);
		*fields &= ~field;
	}
	return NULL;
}
