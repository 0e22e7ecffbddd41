#include "builtin.h"
#include "util/base/log.h"
#include "util/base/sort.h"
#include "util/profile/input.h"
#include "util/view/annotate.h"
#include "util/view/pager.h"
#include "util/view/tui/tui.h"

#define DEFAULT_FUNCTIONS 10

struct annotate_command {
	struct input_options input;
	struct annotation_options annotation;
	struct annotate_style style;
	const char *symbol;
	enum choice source;
	u32 max_functions;
	double min_percent;
	enum choice tui;
};

/* The value is a function's frame. */
typedef VEC(struct sort_item) function_list;

#define OPTIONS struct annotate_command
static const struct option_spec option_table[] = {
	OPT_GROUP(input, input_option_table),
	OPT_VALUE('s', "symbol", "name", symbol, "the function to show"),
	OPT_GROUP(tui, tui_option_table),
	OPT_FLAG(0, "source", source, "show source lines among the instructions (default)"),
	OPT_VALUE(0, "prefix", "folder", annotation.source_prefix,
		  "look for source files under this folder"),
	OPT_CALL('M', "disassembler-style", ARG_REQUIRED, "syntax", annotation.intel_syntax,
		 option_set_syntax, "att (default) or intel"),
	OPT_FLAG('n', "show-nr-samples", style.show_samples, "show numbers of samples, not shares"),
	OPT_FLAG(0, "show-total-period", style.show_period, "show sums of periods, not shares"),
	OPT_VALUE(0, "max-functions", "count", max_functions,
		  "show at most this many for each event (default: 10; 0 for all)"),
	OPT_VALUE(0, "percent-limit", "percent", min_percent,
		  "leave out functions below this percentage"),
	OPT_VERBOSE,
	OPT_UNSUPPORTED("-D --dump-raw-trace -k --vmlinux -l --print-line -m --modules -P "
			"--full-paths -q --quiet --asm-raw --demangle-kernel --group --gtk "
			"--ignore-vmlinux --itrace --objdump --percent-type --prefix-strip "
			"--skip-missing --stdio-color --stdio2"),
	{},
};

static const struct command_syntax syntax = { "annotate [<options>] [<symbol>]", option_table,
					      true };

static void command_deinit(struct annotate_command *command)
{
	input_options_deinit(&command->input);
	options_release(option_table, command);
}

/* Options may come after the symbol too. */
static struct error *parse(struct annotate_command *command, char **argv)
{
	for (;;) {
		TRY(options_parse(&syntax, command, argv, &argv));
		if (!*argv)
			break;
		if (command->symbol)
			return error_usage("name one function, not both '%s' and '%s'",
					   command->symbol, *argv);
		command->symbol = *argv;
	}
	command->annotation.no_source = !choice_or(command->source, true);
	return NULL;
}

/* The wanted functions that have samples of a channel, hottest first. */
static function_list find_functions(const struct annotate_command *command,
				    const struct profile *profile, u32 channel)
{
	AUTO_FREE struct weight *weights = xcalloc(profile->frames.count, sizeof(*weights));
	double total = (double)profile->channels.all.items[channel].total.period;
	function_list functions = {};

	for (struct sampled_frame at = {}; profile_next_sampled(profile, channel, &at);)
		weight_add(&weights[at.frame->function], at.weight);
	for (u32 id = 0; id < profile->frames.count; id++) {
		const struct frame *frame = &profile->frames.items[id];

		if (weights[id].samples && frame->name &&
		    (command->symbol || (frame->object && object_is_elf(frame->object))) &&
		    100 * (double)weights[id].period >= command->min_percent * total &&
		    (!command->symbol || !strcmp(command->symbol, frame->name)) &&
		    filter_keeps_code(profile->options.filter, frame->object, frame->name))
			vec_push(&functions, { ~weights[id].period, id });
	}
	sort_by_key(functions.items, functions.count);
	if (command->max_functions)
		functions.count = MIN(functions.count, command->max_functions);
	return functions;
}

static struct error *explain_no_function(const char *symbol)
{
	if (!symbol)
		return error_new("no samples fell in a program's or library's function that the "
				 "options select");
	return error_new("no program or library has samples in '%s'; give the name as perf report "
			 "shows it. Kernel and JIT code cannot be annotated",
			 symbol);
}

static struct error *show_function(struct output *out, const struct annotate_command *command,
				   const struct profile *profile, u32 frame, u32 channel)
{
	CLEANUP(annotation_deinit) struct annotation annotation = {};

	TRY(annotation_init(&annotation, profile, frame, channel, &command->annotation));
	if (annotation.newer_source)
		log_warning("%s is newer than the recording, so its lines may not be those of %s",
			    annotation.newer_source, annotation.function->name);
	annotate_print(out, &annotation, &profile->channels.all.items[channel], command->style);
	return NULL;
}

/* The command fails if its first function is refused. Later ones get a warning. */
static struct error *show_functions(struct output *out, const struct annotate_command *command,
				    const struct profile *profile)
{
	struct error *refusal = NULL;
	bool is_first = true;

	for (u32 channel = 0; channel < profile->channels.all.count; channel++) {
		AUTO_VEC function_list functions = find_functions(command, profile, channel);

		vec_for_each(function, &functions) {
			struct error *error =
				show_function(out, command, profile, (u32)function->value, channel);

			if (is_first) {
				refusal = error;
			} else if (error) {
				log_warning("%s", error->message);
				error_free(error);
			}
			is_first = false;
		}
	}
	return is_first ? explain_no_function(command->symbol) : refusal;
}

/* Opens the hottest function, with the table of all functions behind it. */
static struct error *browse(const struct annotate_command *command, struct input *input)
{
	const struct profile *profile = &input->profile;
	AUTO_VEC sort_key_list keys = {};

	vec_push(&keys, sort_key_named("dso"));
	vec_push(&keys, sort_key_named("symbol"));

	struct report_options report = { .table = { &keys, .min_percent = command->min_percent },
					 .graph.style = GRAPH_NONE,
					 .show_samples = command->style.show_samples };

	for (u32 channel = 0; channel < profile->channels.all.count; channel++) {
		AUTO_VEC function_list functions = find_functions(command, profile, channel);

		if (functions.count)
			return tui_run(&(struct tui_options){
				&report, input, NULL, command->annotation,
				&profile->frames.items[functions.items[0].value], channel });
	}
	return explain_no_function(command->symbol);
}

struct error *cmd_annotate(char **argv)
{
	CLEANUP(command_deinit)
	struct annotate_command command = { .max_functions = DEFAULT_FUNCTIONS };
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);
	CLEANUP(input_close) struct input input = {};
	bool interactive;

	TRY(parse(&command, argv));
	TRY(tui_choose(command.tui,
		       command.style.show_period		    ? "--show-total-period"
		       : command.max_functions != DEFAULT_FUNCTIONS ? "--max-functions"
								    : NULL,
		       &interactive));
	TRY(input_read(
		&input, &command.input,
		(struct profile_options){ .detail = ANNOTATION_DETAIL,
					  .only_function = interactive ? NULL : command.symbol }));
	if (interactive)
		return browse(&command, &input);

	struct pager pager = pager_start();
	struct error *error = show_functions(&out, &command, &input.profile);

	error = pager_finish(&pager, error_first(error, output_flush(&out)));
	input_warn(&input);
	return error;
}
