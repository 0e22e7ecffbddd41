#include "builtin.h"
#include "util/capture/inject.h"

#define OPTIONS struct inject_options
static const struct option_spec option_table[] = {
	OPT_FLAG(0, "embed", embed,
		 "unwind and drop raw stacks, and store the names of all that was hit"),
	OPT_FLAG(0, "redact", redact,
		 "also remove the command line, the host name and home folders"),
	OPT_FLAG('j', "jit", embed, "the same as --embed, which names JIT code too"),
	OPT_FLAG('b', "build-ids", adds_build_ids, "list the build-ids of the mapped files"),
	OPT_FLAG(0, "buildid-all", adds_build_ids, "the same as -b"),
	OPT_GROUP(session, session_option_table),
	OPT_VALUE('o', "output", "file", output, "where to write the new recording"),
	OPT_VERBOSE,
	OPT_UNSUPPORTED("-k --vmlinux -s --sched-stat --guest-data "
			"--guestmount --ignore-vmlinux --itrace --known-build-ids --strip "
			"--vm-time-correlation"),
	{},
};

static const struct command_syntax syntax = {
	"inject --embed|--redact|--jit|-b [<options>] -o <file>", option_table, false
};

struct error *cmd_inject(char **argv)
{
	struct inject_options options = {};

	TRY(options_parse(&syntax, &options, argv, NULL));
	options.embed |= options.redact;
	if (!options.embed && !options.adds_build_ids)
		return error_usage("say what to do: -b, --embed, --redact or --jit");
	if (!options.output && options.embed)
		return error_usage("name the new recording with -o");
	options.output = options.output ?: "-";
	return inject_run(&options);
}
