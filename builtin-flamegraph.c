#include "builtin.h"
#include "util/base/log.h"
#include "util/capture/recorder.h"
#include "util/profile/input.h"
#include "util/view/flame/flame.h"
#include "util/wall/weighing.h"

#define RECORDING "perf.data"

struct flamegraph_command {
	struct input_options input;
	struct flame_options flame;
	struct destination destination;
	const char *shown_event;
	struct weighing weighing;
	/* Options for record, as it would be given them. */
	VEC(const char *) record_words;
};

static struct error *pass_to_record(struct flamegraph_command *command, const char *option,
				    const char *arg)
{
	vec_push(&command->record_words, option);
	vec_push(&command->record_words, arg);
	return NULL;
}

static struct error *set_event(void *command, const char *arg)
{
	return pass_to_record(command, "-e", arg);
}

static struct error *set_frequency(void *command, const char *arg)
{
	return pass_to_record(command, "-F", arg);
}

static struct error *set_call_graph(void *command, const char *arg)
{
	return pass_to_record(command, "--call-graph", arg);
}

#define OPTIONS struct flamegraph_command
static const struct option_spec option_table[] = {
	OPT_CALL('o', "output", ARG_REQUIRED, "file", flame.path, option_set_flame_path,
		 "a .html or .svg file, or - for HTML on standard output\n"
		 "(default: flamegraph.html)"),
	OPT_VALUE(0, "title", "text", flame.title,
		  "the heading (default: the command or the file)"),
	OPT_FLAG('G', "inverted", flame.inverted,
		 "start from the sampled functions, not from main"),
	OPT_VALUE(0, "show-event", "name", shown_event, "the event to draw (default: the first)"),
	OPT_GROUP(input, input_option_table),
	OPT_GROUP(weighing, weighing_option_table),
	OPT_ACTION('e', "event", ARG_REQUIRED, "events", set_event,
		   "with a command: what to sample"),
	OPT_ACTION('F', "freq", ARG_REQUIRED, "hz|max", set_frequency,
		   "with a command: samples per second"),
	OPT_ACTION(0, "call-graph", ARG_REQUIRED, "method", set_call_graph,
		   "with a command: how to record call chains"),
	OPT_VERBOSE,
	{},
};

static const struct command_syntax syntax = { "flamegraph [<options>] [[--] <command>]",
					      option_table, true };

static void command_deinit(struct flamegraph_command *command)
{
	input_options_deinit(&command->input);
	destination_deinit(&command->destination);
	vec_deinit(&command->record_words);
	options_release(option_table, command);
}

static struct error *record(struct flamegraph_command *command, char **workload)
{
	const struct command_syntax record_syntax = { syntax.usage, recorder_option_table, false };
	CLEANUP(recorder_options_deinit) struct recorder_options options = { .output = RECORDING };
	AUTO_VEC VEC(const char *) words = {};

	if (command->input.paths.count)
		return error_usage("give either -i or a command to record");
	vec_push(&command->input.paths, RECORDING);
	vec_push(&words, "flamegraph");
	vec_push(&words, "-g");
	if (command->weighing.wall || command->weighing.latency)
		vec_push(&words, command->weighing.wall ? "--off-cpu" : "--switch-events");
	vec_for_each(word, &command->record_words)
		vec_push(&words, *word);
	vec_push(&words, NULL);
	TRY(options_parse(&record_syntax, &options, (char **)words.items, NULL));
	return recorder_run(&options, workload);
}

static void describe(struct output *title, const struct input *input, char **workload)
{
	for (char **word = workload; *word; word++)
		output_printf(title, "%s%s", word == workload ? "" : " ", *word);
	if (*workload)
		return;
	vec_for_each(session, &input->sessions)
		output_printf(title, "%s%s", output_size(title) ? ", " : "",
			      basename(session->recording->name));
}

static struct error *draw(struct flamegraph_command *command, char **workload)
{
	CLEANUP(input_close) struct input input = {};
	CLEANUP(output_deinit) struct output title = output_for_memory();
	struct flame_side side = { .profile = &input.profile };
	struct flame_options options = command->flame;
	struct profile_options wanted = { .detail = DETAIL_SYMBOL | DETAIL_CHAIN | DETAIL_INLINE };

	TRY(input_open(&input, &command->input));
	vec_for_each(session, &input.sessions)
		TRY(destination_spare(&command->destination, session->recording->name));
	describe(&title, &input, workload);
	options.title = options.title ?: output_string(&title);
	if (!input_has_field(&input, PERF_SAMPLE_CALLCHAIN))
		log_warning(
			"the samples have no call chains, so the graph is flat; record with -g");
	/* Separate recordings have neither threads nor a clock in common. */
	if (input.sessions.count == 1)
		wanted.detail |= DETAIL_TASK | DETAIL_TIME;
	TRY(weighing_apply(&command->weighing, &wanted));
	TRY(input_count(&input, wanted));
	TRY(profile_choose_channel(&input.profile, command->shown_event, &side.channel));
	TRY(flame_write(&command->destination, &options, side));
	input_warn_if_filtered_out(&input);
	input_warn(&input);
	if (strcmp(options.path, "-") != 0)
		log_info("[ perf flamegraph: wrote %s ]", options.path);
	return NULL;
}

struct error *cmd_flamegraph(char **argv)
{
	CLEANUP(command_deinit)
	struct flamegraph_command command = { .flame.path = "flamegraph.html",
					      .destination.fd = -1 };
	char **workload;

	TRY(options_parse(&syntax, &command, argv, &workload));
	if (!*workload && command.record_words.count)
		return error_usage("%s needs a command to record", command.record_words.items[0]);
	if (*workload && !strcmp(command.flame.path, "-"))
		return error_usage("the command's output would mix with the page; give -o a file");
	TRY(flame_open(&command.destination, command.flame.path));

	struct error *ended = *workload ? record(&command, workload) : NULL;

	/* A command that failed or was interrupted still has a profile. */
	return ended && ended->message ? ended : error_first(draw(&command, workload), ended);
}
