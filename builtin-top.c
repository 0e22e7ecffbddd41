#include "builtin.h"
#include "util/view/top.h"
#include "util/view/tui/tui.h"

#define DEFAULT_KEYS "comm,dso,symbol"
#define DEFAULT_INTERVAL_NS (2 * NSEC_PER_SEC)
#define SHORTEST_INTERVAL_NS (100 * NSEC_PER_MSEC)
#define LONGEST_INTERVAL_NS (3600 * NSEC_PER_SEC)
#define DEFAULT_ENTRIES 40

struct top_command {
	struct live_options live;
	struct filter filter;
	struct report_options report;
	string_list sort;
	sort_key_list keys;
	enum choice children;
	enum choice tui;
	u32 iterations;
};

static struct error *set_interval(void *field, const char *arg)
{
	u64 *interval_ns = field;

	TRY(parse_duration(arg, NSEC_PER_SEC, interval_ns));
	if (*interval_ns < SHORTEST_INTERVAL_NS || *interval_ns > LONGEST_INTERVAL_NS)
		return error_usage("it must be from 0.1 seconds to an hour");
	return NULL;
}

#define OPTIONS struct top_command
static const struct option_spec option_table[] = {
	OPT_GROUP(live.capture, sampling_option_table),
	OPT_CALL('d', "delay", ARG_REQUIRED, "seconds", live.interval_ns, set_interval,
		 "the time between updates (default: 2)"),
	OPT_FLAG('z', "zero", live.zero, "show only the last interval's samples"),
	OPT_FLAG('K', "hide_kernel_symbols", live.capture.all_user, "the same as --all-user"),
	OPT_FLAG('U', "hide_user_symbols", live.capture.all_kernel, "the same as --all-kernel"),
	OPT_GROUP(tui, tui_option_table),
	OPT_VALUE('E', "entries", "rows", report.table.max_rows,
		  "show only this many rows (default in text: 40)"),
	OPT_VALUE(0, "iterations", "count", iterations, "print text this many times, and end"),
	OPT_VALUE('s', "sort", "keys", sort,
		  "what makes a row: comm, pid, tid, dso, symbol, cpu\n(default: " DEFAULT_KEYS
		  ")"),
	OPT_WORDS(sort_key_name),
	OPT_FLAG('n', "show-nr-samples", report.show_samples,
		 "add a column with the number of samples"),
	OPT_FLAG(0, "children", children,
		 "count a function's callees towards it (default with -g)"),
	OPT_VALUE(0, "percent-limit", "percent", report.table.min_percent,
		  "leave out rows below this percentage"),
	OPT_VALUE(0, "comms", "name,...", filter.comms, "only threads with these names"),
	OPT_VALUE(0, "dsos", "object,...", filter.dsos, "only samples in these objects"),
	OPT_VALUE(0, "symbols", "symbol,...", filter.symbols, "only samples in these symbols"),
	OPT_GROUP(live.symbols, symbol_option_table),
	OPT_VERBOSE,
	OPT_UNSUPPORTED("-b --branch-any -D --dump-symtab -f --count-filter -j --branch-filter "
			"-k --vmlinux -M --disassembler-style -r --realtime -u --uid -w "
			"--column-widths --all-cgroups --asm-raw --demangle-kernel --fields "
			"--force --group --group-sort-idx --hierarchy --ignore-callees "
			"--ignore-vmlinux --max-stack --namespaces --no-bpf-event "
			"--num-thread-synthesize --objdump --overwrite --percentage --prefix "
			"--prefix-strip --proc-map-timeout --raw-trace --show-on-off-events "
			"--show-total-period --source --stitch-lbr --switch-off --switch-on "
			"--sym-annotate"),
	{},
};

static const struct command_syntax syntax = { "top [<options>]", option_table, false };

static void command_deinit(struct top_command *command)
{
	capture_options_deinit(&command->live.capture);
	vec_deinit(&command->keys);
	options_release(option_table, command);
}

static struct error *configure(struct top_command *command, bool interactive)
{
	struct report_options *report = &command->report;
	bool chains = command->live.capture.call_chains;

	if (!command->sort.count)
		string_list_split(&command->sort, DEFAULT_KEYS);
	TRY(sort_keys_parse(&command->keys, &command->sort));

	u32 detail = sort_keys_detail(&command->keys);

	if (detail & (DETAIL_LINE | DETAIL_BRANCH))
		return error_usage(
			"--sort: top has no keys for lines or branches; use record and report");
	if (detail & (DETAIL_LABEL | DETAIL_PARENT))
		return error_usage(
			"--sort: top has no keys parent, time or trace; use record and report");
	if (sort_keys_have_cmdline(&command->keys))
		return error_usage(
			"--sort: top has no command lines; use 'perf record --cmdlines'");
	command->live.capture.sample_cpu = detail & DETAIL_CPU;
	command->live.profile = (struct profile_options){
		.detail = detail | DETAIL_SYMBOL | (chains ? DETAIL_CHAIN : 0) |
			  (interactive ? TUI_DETAIL : 0),
		.filter = &command->filter,
	};
	report->table.keys = &command->keys;
	report->table.children = chains && choice_or(command->children, true);
	report->graph.style = chains ? GRAPH_ABSOLUTE : GRAPH_NONE;
	report->collapse_templates = isatty(STDOUT_FILENO);
	if (!interactive && !report->table.max_rows)
		report->table.max_rows = DEFAULT_ENTRIES;
	return NULL;
}

struct error *cmd_top(char **argv)
{
	CLEANUP(command_deinit)
	struct top_command command = { .live.interval_ns = DEFAULT_INTERVAL_NS };
	struct live *live;
	bool interactive;

	TRY(options_parse(&syntax, &command, argv, NULL));
	TRY(tui_choose(command.tui, command.iterations ? "--iterations" : NULL, &interactive));
	TRY(configure(&command, interactive));

	struct error *error = live_open(&command.live, &live);

	if (!error && interactive)
		error = tui_run(&(struct tui_options){ &command.report, .live = live });
	else if (!error)
		error = top_print(live, &command.report, command.iterations);
	return error_first(error, live_close(live));
}
