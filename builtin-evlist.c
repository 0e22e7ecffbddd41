#include "builtin.h"
#include "util/base/options.h"
#include "util/data/reader.h"
#include "util/data/tracepoints.h"
#include "util/view/attr_text.h"

struct evlist_options {
	struct reader_options input;
	bool attrs;
	bool frequency;
	bool groups;
	bool trace_fields;
};

#define OPTIONS struct evlist_options
static const struct option_spec option_table[] = {
	OPT_VALUE('i', "input", "file", input.path, "the recording; - is standard input"),
	OPT_FLAG('f', "force", input.force, "read a file that belongs to another user"),
	OPT_FLAG('F', "freq", frequency, "show each event's sampling frequency or period"),
	OPT_FLAG('g', "group", groups, "show each group on one line"),
	OPT_FLAG('v', "verbose", attrs, "show each event's perf_event_attr"),
	OPT_FLAG(0, "trace-fields", trace_fields, "show each tracepoint's fields"),
	{},
};

static const struct command_syntax syntax = { "evlist [<options>]", option_table, false };

static void print_trace_fields(struct output *out, struct tracepoints *tracepoints,
			       const struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_TRACEPOINT) {
		output_str(out, " (not a tracepoint)");
		return;
	}

	const struct tep_event *format = tracepoints_format(tracepoints, attr->config);
	const struct tep_format_field *first = format ? format->format.fields : NULL;

	if (!first)
		output_str(out, " (no trace field)");
	for (const struct tep_format_field *field = first; field; field = field->next) {
		output_str(out, field == first ? " trace_fields: " : ",");
		output_text(out, field->name);
	}
}

static void print_event(struct output *out, const struct evlist_options *options,
			struct tracepoints *tracepoints, const struct recording *recording,
			const struct recorded_event *event)
{
	CLEANUP(arena_deinit) struct arena arena = {};
	bool as_group = options->groups && event->group_size > 1;
	const char *generic = as_group ? NULL : recording_generic_name(recording, event, &arena);

	if (options->groups && event->leader != event)
		return;
	if (as_group)
		group_print(out, recording, event);
	else
		output_str(out, event->name);
	if (generic)
		output_printf(out, " (%s)", generic);
	if (options->attrs) {
		output_str(out, ": ");
		attr_print(out, &event->attr, ": ");
	} else if (options->frequency) {
		output_printf(out, ": sample_%s=%llu", event->attr.freq ? "freq" : "period",
			      event->attr.sample_period);
	}
	if (options->trace_fields) {
		output_char(out, options->attrs || options->frequency ? ',' : ':');
		print_trace_fields(out, tracepoints, &event->attr);
	}
	output_char(out, '\n');
}

struct error *cmd_evlist(char **argv)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);
	CLEANUP(cleanup_reader) struct reader *reader = NULL;
	struct evlist_options options = {};

	TRY(options_parse(&syntax, &options, argv, NULL));
	if (options.groups && (options.attrs || options.frequency || options.trace_fields))
		return error_usage("-g cannot be combined with -v, -F or --trace-fields, which "
				   "describe one event");
	TRY(reader_open(&options.input, &reader));

	const struct recording *recording = reader_recording(reader);
	CLEANUP(cleanup_tracepoints)
	struct tracepoints *tracepoints =
		options.trace_fields ? tracepoints_create(recording) : NULL;

	vec_for_each(event, &recording->events)
		print_event(&out, &options, tracepoints, recording, *event);
	return output_flush(&out);
}
