#include "builtin.h"
#include "util/base/log.h"
#include "util/base/text.h"
#include "util/view/dump.h"
#include "util/view/header.h"
#include "util/view/script/script.h"

struct command_options {
	struct session_options session;
	struct filter filter;
	struct script_options script;
	bool header;
	bool header_only;
	bool all_features;
	bool no_itrace;
	bool dump;
	bool show_kernel_path;
};

/* An OPT_FLAG would accept --itrace too. */
static struct error *set_no_itrace(void *field, const char *arg)
{
	return option_set_bool(field, arg);
}

#define OPTIONS struct command_options
static const struct option_spec option_table[] = {
	OPT_GROUP(session, session_option_table),
	OPT_GROUP(session.symbols, vmlinux_option_table),
	OPT_CALL('F', "fields", ARG_REQUIRED, "[type:]field,...", script.fields, option_set_fields,
		 "the fields to print, or +field and -field to change the defaults:\n"
		 "comm, pid, tid, cpu, misc, time, period, event, trace, addr, data_src,\n"
		 "weight, ip, sym, symoff, dso, srcline, iregs, uregs, brstack,\n"
		 "brstacksym, brstackoff, phys_addr, data_page_size, code_page_size"),
	OPT_WORDS(script_field_name),
	OPT_FLAG('G', "hide-call-graph", script.hide_call_graph,
		 "print only the sampled address of a stack"),
	OPT_VALUE(0, "max-stack", "n", script.frames.max_stack, "print at most this many frames"),
	OPT_VALUE(0, "stop-bt", "symbol,...", script.frames.last_symbols,
		  "end stacks at these symbols"),
	OPT_FLAG(0, "inline", script.frames.shows_inlined,
		 "print inlined functions as frames (the default; or --no-inline)"),
	OPT_FLAG(0, "full-source-path", script.frames.full_source_path,
		 "print whole paths in srcline"),
	OPT_FLAG(0, "show-kernel-path", show_kernel_path,
		 "name the kernel by the path of --vmlinux"),
	OPT_FLAG(0, "ns", script.in_nanoseconds, "print times to the nanosecond"),
	OPT_FLAG(0, "reltime", script.time_since_first, "count times from the first line"),
	OPT_FLAG(0, "deltatime", script.time_since_previous, "count times from the line before"),
	OPT_FLAG(0, "show-mmap-events", script.show_mmaps, "also print mappings"),
	OPT_FLAG(0, "show-task-events", script.show_tasks, "also print forks, names and exits"),
	OPT_FLAG(0, "show-switch-events", script.show_switches, "also print context switches"),
	OPT_FLAG(0, "show-lost-events", script.show_losses, "also print losses"),
	OPT_FLAG(0, "header", header, "start with what the recording says about itself"),
	OPT_FLAG(0, "header-only", header_only, "print only that"),
	OPT_FLAG('I', "show-info", all_features, "include topologies and caches in the header"),
	OPT_FLAG(0, "per-event-dump", script.per_event,
		 "write each event's samples to RECORDING.EVENT.dump"),
	OPT_FLAG('D', "dump-raw-trace", dump, "show every record instead, as report -D does"),
	OPT_FLAG(0, "dump-unsorted-raw-trace", dump, NULL),
	OPT_GROUP(filter, filter_option_table),
	OPT_VALUE(0, "switch-on", "event", script.switch_on,
		  "only samples after one of this event"),
	OPT_VALUE(0, "switch-off", "event", script.switch_off, "and only until one of this event"),
	OPT_FLAG(0, "show-on-off-events", script.show_on_off, "also print those two"),
	OPT_CALL(0, "no-itrace", ARG_NONE, NULL, no_itrace, set_no_itrace,
		 "leave out hardware traces without a warning"),
	OPT_VERBOSE,
	OPT_ACTION('a', "all-cpus", ARG_NONE, NULL, option_set_nothing,
		   "accepted; all CPUs are shown unless --cpu is given"),
	OPT_UNSUPPORTED("-d --debug-mode -g --gen-script -L --Latency -l --list -s --script "
			"--addr-range --call-ret-trace --call-trace --dlarg --dlfilter "
			"--graph-function --guest-code --guestkallsyms --guestmodules --guestmount "
			"--guestvmlinux --insn-trace --itrace --list-dlfilters --max-blocks "
			"--show-bpf-events --show-cgroup-events --show-namespace-events "
			"--show-round-events --show-text-poke-events --stitch-lbr --xed"),
	{},
};

static const struct command_syntax syntax = { "script [<options>]", option_table, false };

static void release_options(struct command_options *options)
{
	filter_deinit(&options->filter);
	options_release(option_table, options);
}

struct error *cmd_script(char **argv)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);
	CLEANUP(release_options)
	struct command_options options = { .script.frames = { .max_stack = UINT32_MAX,
							      .shows_inlined = true } };
	CLEANUP(arena_deinit) struct arena arena = {};
	CLEANUP(session_close) struct session session = {};

	TRY(options_parse(&syntax, &options, argv, NULL));
	if (options.script.time_since_first && options.script.time_since_previous)
		return error_usage("give either --reltime or --deltatime");
	if (options.show_kernel_path && options.session.symbols.vmlinux)
		options.script.kernel_path = text_escape(&arena, options.session.symbols.vmlinux);
	options.session.reader.as_stored = options.dump;
	TRY(session_open(&session, &options.session));
	if (options.header || options.header_only)
		header_print(&out, session.recording, options.all_features);
	if (options.header_only)
		return output_flush(&out);
	TRY(filter_prepare(&options.filter, session.recording));

	struct error *error =
		options.dump ? dump_print(&out, session.reader)
			     : script_print(&out, &session, &options.filter, &options.script);

	TRY(error_first(error, output_flush(&out)));
	if (!options.no_itrace && recording_has_feature(session.recording, FEATURE_AUXTRACE))
		log_warning("the hardware trace in %s is not decoded", session.recording->name);
	session_warn(&session);
	return NULL;
}
