#include "builtin.h"
#include "util/base/log.h"
#include "util/base/text.h"
#include "util/data/writer_destination.h"
#include "util/profile/input.h"
#include "util/task/activity.h"
#include "util/view/export/export.h"
#include "util/wall/weighing.h"

#define STACKS (DETAIL_SYMBOL | DETAIL_CHAIN | DETAIL_INLINE)
#define FORMAT_NAMES "folded, pprof, firefox, speedscope or trace"

struct format {
	const char *name;
	/* NULL for the one that writes a timeline, and not a profile. */
	export_writer *write;
	u32 detail;
	bool is_binary;
	bool has_one_event;
};

static const struct format formats[] = {
	{ "folded", export_folded, STACKS, .has_one_event = true },
	{ "pprof", export_pprof, STACKS | DETAIL_TASK | DETAIL_CPU | DETAIL_LINE | DETAIL_ADDRESS,
	  .is_binary = true },
	{ "firefox", export_firefox, .detail = STACKS | DETAIL_TASK | DETAIL_TIME },
	{ "speedscope", export_speedscope, .detail = STACKS | DETAIL_TASK },
	{ .name = "trace" },
};

struct export_command {
	struct input_options input;
	const struct format *format;
	const char *output;
	const char *event;
	struct weighing weighing;
};

static const char *format_name(size_t index)
{
	return index < ARRAY_SIZE(formats) ? formats[index].name : NULL;
}

static struct error *set_format(void *field, const char *arg)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcasecmp(arg, formats[i].name)) {
			*(const struct format **)field = &formats[i];
			return NULL;
		}
	}
	return error_usage("use " FORMAT_NAMES);
}

#define OPTIONS struct export_command
static const struct option_spec option_table[] = {
	OPT_CALL(0, "format", ARG_REQUIRED, "name", format, set_format, FORMAT_NAMES),
	OPT_WORDS(format_name),
	OPT_VALUE('o', "output", "file", output, "where to write (default: standard output)"),
	OPT_VALUE('e', "event", "name", event,
		  "write only this event (default: all, or for folded the first)"),
	OPT_GROUP(input, input_option_table),
	OPT_GROUP(weighing, weighing_option_table),
	OPT_VERBOSE,
	{},
};

static const struct command_syntax syntax = { "export --format <name> [<options>]", option_table,
					      false };

static void command_deinit(struct export_command *command)
{
	input_options_deinit(&command->input);
	options_release(option_table, command);
}

static struct error *check_options(const struct export_command *command)
{
	const struct input_options *input = &command->input;

	if (!command->format)
		return error_usage("choose a --format: " FORMAT_NAMES);
	if (command->format->is_binary && !strcmp(command->output, "-") && isatty(STDOUT_FILENO))
		return error_usage(
			"%s is not text, and cannot go to a terminal; name a file with -o",
			command->format->name);
	if (command->format->write)
		return NULL;
	if (command->weighing.latency)
		return error_usage("a trace has no samples for --latency to weigh");
	if (input->paths.count > 1)
		return error_usage("a trace is the timeline of one recording");
	if (command->event || input->filter.dsos.count || input->filter.symbols.count)
		return error_usage("a trace can be filtered by task, CPU and time only");
	return NULL;
}

/* The scheduler's tracepoints say more than bare switch records, but less than samples of waits. */
static bool prefers_activity(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if ((*event)->name && starts_with((*event)->name, "sched:sched_switch"))
			return activity_has_switches(recording) && activity_has_waits(recording);
	return activity_has_switches(recording);
}

static struct error *write_trace(struct output *out, struct input *input)
{
	CLEANUP(sched_deinit) struct sched sched = {};
	struct session *session = input->sessions.items;

	struct filter *filter = &input->options->filter;

	TRY(filter_prepare(filter, session->recording));
	if (prefers_activity(session->recording)) {
		TRY(export_activity_trace(out, session, filter, input->options->max_stack));
		session_warn(session);
		return NULL;
	}
	TRY(error_context(sched_init(&sched, session, filter),
			  "a trace needs record --off-cpu, --switch-events or sched record"));
	TRY(export_sched_trace(out, &sched));
	sched_warn(&sched);
	return NULL;
}

static struct error *write_profile(struct output *out, const struct export_command *command,
				   struct input *input)
{
	const struct format *format = command->format;
	const struct channels *channels = &input->profile.channels;
	struct export export = { &input->profile, NO_ID };
	/* Separate recordings have no clock in common. */
	u32 detail = format->detail & ~(input->sessions.count > 1 ? (u32)DETAIL_TIME : 0);
	struct profile_options wanted = { .detail = detail };
	struct weighing weighing = command->weighing;
	u32 chosen;

	TRY(weighing_apply(&weighing, &wanted));
	TRY(input_count(input, wanted));
	TRY(profile_choose_channel(&input->profile, command->event, &chosen));
	if (command->event || format->has_one_event)
		export.channel = chosen;
	for (u32 id = chosen + 1; format->has_one_event && id < channels->all.count; id++)
		if (!command->event && channels->all.items[id].total.samples)
			log_warning("%s is left out, since %s holds one event; choose it with -e",
				    channels->all.items[id].name, format->name);
	format->write(out, &export);
	input_warn_if_filtered_out(input);
	input_warn(input);
	return NULL;
}

static struct error *write_to(int fd, const struct export_command *command, struct input *input)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(fd);

	TRY(command->format->write ? write_profile(&out, command, input)
				   : write_trace(&out, input));
	return output_flush(&out);
}

struct error *cmd_export(char **argv)
{
	CLEANUP(command_deinit) struct export_command command = { .output = "-" };
	CLEANUP(destination_deinit) struct destination destination = { .fd = -1 };
	CLEANUP(input_close) struct input input = {};

	TRY(options_parse(&syntax, &command, argv, NULL));
	TRY(check_options(&command));
	TRY(input_open(&input, &command.input));
	if (!strcmp(command.output, "-"))
		return write_to(STDOUT_FILENO, &command, &input);
	TRY((command.format->is_binary ? destination_init : destination_init_text)(&destination,
										   command.output));
	vec_for_each(session, &input.sessions)
		TRY(destination_spare(&destination, session->recording->name));
	TRY(destination_create(&destination));
	TRY(write_to(destination.fd, &command, &input));
	return destination_commit(&destination);
}
