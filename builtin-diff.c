#include "builtin.h"
#include "util/base/log.h"
#include "util/profile/input.h"
#include "util/view/diff.h"
#include "util/view/flame/flame.h"
#include "util/view/pager.h"

#define NOT_GIVEN (-1)
#define DEFAULT_SHOWN_PERCENT 0.5
#define MAJOR_SHARE 0.1

struct diff_command {
	/* Its paths are those of the side being read. */
	struct input_options input;
	path_list paths[SIDE_COUNT];
	bool past_vs;
	struct change_options changes;
	double fail_percent;
	bool json;
	struct flame_options flame;
	struct destination destination;
	struct costs costs;
	enum side side;
};

#define OPTIONS struct diff_command
static const struct option_spec option_table[] = {
	OPT_FLAG(0, "vs", past_vs, "stands between several old recordings and several new ones"),
	OPT_FLAG(0, "absolute", changes.absolute,
		 "trust that the machine ran at one speed, and judge the total too"),
	OPT_VALUE(0, "fail-above", "percent", fail_percent,
		  "exit with 1 if a function significantly grew by more than this"),
	OPT_VALUE(0, "percent-limit", "percent", changes.min_percent,
		  "compare only functions with this share of one side"),
	OPT_FLAG(0, "json", json, "print the figures as JSON"),
	OPT_CALL('o', "output", ARG_REQUIRED, "file", flame.path, option_set_flame_path,
		 "also write a differential flame graph, as .html or .svg"),
	OPT_GROUP(input, sample_option_table),
	OPT_VERBOSE,
	OPT_UNSUPPORTED("-b --baseline-only --compute -D --dump-raw-trace -F --formula -m "
			"--modules --order -p --period -q --quiet -s --sort -t "
			"--field-separator --cycles-hist --percentage --stream"),
	{},
};

static const struct command_syntax syntax = {
	"diff [<options>] [<old> <new> | <old>... --vs <new>...]", option_table, true
};

static void command_deinit(struct diff_command *command)
{
	input_options_deinit(&command->input);
	vec_deinit(&command->paths[SIDE_OLD]);
	vec_deinit(&command->paths[SIDE_NEW]);
	destination_deinit(&command->destination);
	costs_deinit(&command->costs);
	options_release(option_table, command);
}

static struct error *parse_arguments(struct diff_command *command, char **argv)
{
	path_list *old = &command->paths[SIDE_OLD];
	path_list *new = &command->paths[SIDE_NEW];
	char *name = argv[0];

	/* Options may follow a file, whose place then serves for the command's name. */
	for (;;) {
		TRY(options_parse(&syntax, command, argv, &argv));
		if (!*argv)
			break;
		vec_push(command->past_vs ? new : old, *argv);
		*argv = name;
	}
	if (command->past_vs)
		return old->count && new->count
			       ? NULL
			       : error_usage("--vs needs recordings before it and after it");
	if (old->count > 2)
		return error_usage("put --vs between the old recordings and the new ones");
	if (!old->count)
		vec_push(old, "perf.data.old");
	vec_push(new, old->count == 2 ? old->items[--old->count] : "perf.data");
	return NULL;
}

static void add_run(void *context, const struct profile *run)
{
	struct diff_command *command = context;

	costs_add(&command->costs, command->side, run);
}

static struct error *read_side(struct diff_command *command, enum side side, struct input *input)
{
	u32 detail = COSTS_DETAIL | (command->flame.path ? FLAME_DIFF_DETAIL : 0);

	command->side = side;
	command->input.paths.count = 0;
	vec_for_each(path, &command->paths[side])
		vec_push(&command->input.paths, *path);
	input->inspect = add_run;
	input->context = command;
	TRY(input_read(input, &command->input, (struct profile_options){ .detail = detail }));
	input_warn(input);
	return NULL;
}

static struct flame_side side_of_event(const struct profile *profile, const char *event)
{
	const struct channel *channels = profile->channels.all.items;
	u32 id = 0;

	while (!channel_names_match(channels[id].name, event) || !channels[id].total.period)
		id++;
	return (struct flame_side){ profile, id };
}

static struct error *open_graph(struct diff_command *command)
{
	if (!strcmp(command->flame.path, "-"))
		return error_usage("-o needs a file, since the table goes to standard output");
	TRY(flame_open(&command->destination, command->flame.path));
	for (enum side side = 0; side < SIDE_COUNT; side++)
		vec_for_each(path, &command->paths[side])
			TRY(destination_spare(&command->destination, *path));
	return NULL;
}

static struct error *write_graph(struct diff_command *command, const struct changes *changes,
				 const struct input *old, const struct input *new)
{
	const struct flame_side sides[] = { side_of_event(&old->profile, changes->event->name),
					    side_of_event(&new->profile, changes->event->name) };
	AUTO_FREE char *title = xasprintf("%s%s against %s%s", command->paths[SIDE_NEW].items[0],
					  command->paths[SIDE_NEW].count > 1 ? " and others" : "",
					  command->paths[SIDE_OLD].items[0],
					  command->paths[SIDE_OLD].count > 1 ? " and others" : "");

	command->flame.title = title;
	return flame_write_diff(&command->destination, &command->flame, sides, changes->run_counts);
}

/* Where nothing could be judged, silence would read as "no change". */
static struct error *check_coverage(const changes_list *list)
{
	size_t compared = 0;

	vec_for_each(changes, list) {
		compared += changes->functions.count;
		vec_for_each(change, &changes->functions) {
			if (change->verdict != CHANGE_UNJUDGED ||
			    change_share(changes, change) < MAJOR_SHARE)
				continue;
			log_warning("too little ran beside %s to tell its change in %s from the "
				    "machine's; record five a side in turns, or use --absolute",
				    change->name, changes->event->name);
			break;
		}
	}
	return compared ? NULL : error_new("the filters leave no function to compare");
}

static struct error *check_limit(const changes_list *list, double percent)
{
	vec_for_each(changes, list) {
		vec_for_each(change, &changes->functions)
			if (change_exceeds(changes, change, percent))
				return error_new("%s grew by more than %g%% in %s", change->name,
						 percent, changes->event->name);
		if (change_exceeds(changes, &changes->total, percent))
			return error_new("the total grew by more than %g%% in %s", percent,
					 changes->event->name);
		if (100 * (changes->common_ratio - 1) > percent)
			log_warning("most code grew by %.1f%% in %s, which a slower machine would "
				    "explain; --absolute counts that as a change",
				    100 * (changes->common_ratio - 1), changes->event->name);
	}
	return NULL;
}

struct error *cmd_diff(char **argv)
{
	CLEANUP(command_deinit)
	struct diff_command command = { .fail_percent = NOT_GIVEN,
					.changes.min_percent = NOT_GIVEN,
					.destination.fd = -1 };
	CLEANUP(input_close) struct input old = {};
	CLEANUP(input_close) struct input new = {};
	CLEANUP(changes_list_deinit) changes_list list = {};
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);

	TRY(parse_arguments(&command, argv));
	if (command.flame.path)
		TRY(open_graph(&command));
	TRY(read_side(&command, SIDE_OLD, &old));
	TRY(read_side(&command, SIDE_NEW, &new));
	TRY(changes_find(&list, &command.costs, &command.changes));
	TRY(check_coverage(&list));

	struct pager pager = pager_start();

	if (command.json)
		diff_print_json(&out, &list);
	else
		diff_print_text(&out, &list,
				command.changes.min_percent < 0 ? DEFAULT_SHOWN_PERCENT : 0);
	TRY(pager_finish(&pager, output_flush(&out)));
	if (command.flame.path)
		TRY(write_graph(&command, list.items, &old, &new));
	return command.fail_percent < 0 ? NULL : check_limit(&list, command.fail_percent);
}
